//! The programs that public scripts start work in the sandbox, under the default limits and in every tier.
//! `tests/install-programs` installs them.

use crate::support::{World, read, write};

/// Runs these lines as a shell script, which stops at the first that fails, and returns what they print.
#[track_caller]
fn printed_by(lines: &str) -> String {
    printed_with("", lines)
}

#[track_caller]
fn printed_with(keys: &str, lines: &str) -> String {
    let world = World::new();
    let source = world.source("t", "", "");
    let script = format!("name: main, description: x, entry: run.sh, args: [], stdout: file, {keys}");
    write(source.join("skill-scripts.yaml"), format!("scripts: [{{ {script} }}]"));
    write(source.join("run.sh"), format!("set -euo pipefail\ncd \"$TMPDIR\"\n{lines}\n"));
    world.add(&source).ok();
    world.approve("t", &[]).ok();
    let ran = world.run(&[]);
    assert_eq!(ran.code, Some(0), "{}\n{}", ran.stderr, world.last_run()["stderr"].as_str().unwrap());
    assert!(world.has_no_run_folders());
    read(world.work.join(ran.json()["files"][0].as_str().unwrap())).trim().to_owned()
}

/// The second start finds the profile and the socket of the first.
#[test]
fn libreoffice_calculates_and_prints_a_sheet() {
    let lines = "echo '6,7,=A1*B1' > sheet.csv
soffice --headless --convert-to xlsx sheet.csv >&2
soffice --headless --convert-to pdf sheet.xlsx >&2
pdftotext -layout sheet.pdf - | xargs | grep -o '6 7 [0-9]*'";
    assert_eq!(printed_by(lines), "6 7 42");
}

#[test]
fn poppler_reads_and_draws_a_page() {
    // The font is not in the file, so poppler must find one of the system's. It works the missing index out itself.
    let lines = "cat > page.pdf <<END
%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 50]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 35>> stream
BT /F 24 Tf 10 15 Td (Invoice) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
END
pdftotext page.pdf - | head -1
pdftoppm -gray page.pdf | tail -c +20 | tr -d '\\377' | wc -c";
    let printed = printed_by(lines);
    let (text, inked_pixels) = printed.split_once('\n').unwrap();
    assert_eq!(text, "Invoice");
    assert!(inked_pixels.parse::<u32>().unwrap() > 500, "{inked_pixels}");
}

#[test]
fn pandoc_writes_and_reads_a_document() {
    assert_eq!(
        printed_by("echo 'A **bold** word' | pandoc -o a.docx; pandoc a.docx -t html"),
        "<p>A <strong>bold</strong> word</p>"
    );
}

#[test]
fn imagemagick_draws_text_and_has_its_settings() {
    let lines = "/usr/bin/convert -size 120x40 xc:white -font DejaVu-Sans -pointsize 24 -annotate +5+30 Hello a.png
/usr/bin/convert a.png -format '%m %wx%h %[fx:mean<0.98]\\n' info:
/usr/bin/convert -list policy | grep -c 'Path: /etc/ImageMagick'";
    assert_eq!(printed_by(lines), "PNG 120x40 1\n1");
}

#[test]
fn ffmpeg_makes_a_video_with_sound_and_text() {
    let lines = "ffmpeg -v error -f lavfi -i testsrc=d=1:r=10 -f lavfi -i sine=d=1 -vf drawtext=text=Hello a.mp4 2>&1
ffprobe -v error -show_entries stream=codec_name -of csv=p=0 a.mp4 2>&1";
    assert_eq!(printed_by(lines), "h264\naac");
}

#[test]
fn the_shells_everyday_tools_work() {
    let lines = r#"cat <(echo substituted)
echo piped | cat /dev/stdin > /dev/stdout
echo unseen > /dev/stderr
echo '{"a": "parsed"}' > "$(mktemp -d)/a.json"; jq -r .a tmp.*/a.json
perl -e 'print scalar getpwuid($<), "\n"'
id -un
echo text | file -b - 2>&1
git() { /usr/bin/git -c user.name=a -c user.email=a@example.com "$@"; }
git init -q project; cd project; touch a; git add a; git commit -qm committed; git log --format=%s"#;
    assert_eq!(printed_by(lines), "substituted\npiped\nparsed\nuser\nuser\nASCII text\ncommitted");
}

#[test]
fn java_starts_and_knows_its_user() {
    let lines = "java -XshowSettings:all -version > settings 2>&1
grep -c -e 'user.name = user' -e \"user.home = $HOME\" settings";
    assert_eq!(printed_by(lines), "2");
}

#[test]
fn node_has_threads_children_an_account_and_the_proxy() {
    let lines = r#"node - <<'END'
const fs = require('fs'), { once } = require('events');
(async () => {
  console.log(require('os').userInfo().homedir === process.env.HOME, require('os').cpus().length > 0);
  fs.mkdirSync('a/b', { recursive: true }); fs.writeFileSync('a/b/c', 'copied');
  fs.cpSync('a', 'copy', { recursive: true, preserveTimestamps: true });
  console.log(String(require('child_process').execSync('cat', { input: fs.readFileSync('copy/b/c') })));
  const code = "require('worker_threads').parentPort.postMessage('threaded')";
  console.log(...await once(new (require('worker_threads').Worker)(code, { eval: true }), 'message'));
  const proxy = new URL(process.env.HTTPS_PROXY), socket = require('net').connect(proxy.port, proxy.hostname);
  socket.write('CONNECT other.test:443 HTTP/1.1\r\n\r\n');
  console.log(String(await once(socket, 'data')).split(' ')[1]);
  socket.destroy();
})();
END"#;
    assert_eq!(printed_with("network: 'allowlist:api.test'", lines), "true true\ncopied\nthreaded\n403");
}
