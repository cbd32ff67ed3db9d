//! skillgate's own code in an environment, which Python runs as it starts.

use std::io;
use std::path::Path;

use crate::runtime::own_code::renew;

/// Puts the skill's root on `sys.path`, behind the script's own folder, in the script and in any Python
/// that it starts. The run folder has `work/request.json` and `skill/`.
const SKILL_ROOT_HOOK: &str = "import os, sys; request = os.environ.get('CW_REQUEST'); \
    root = request and os.path.join(os.path.dirname(os.path.dirname(request)), 'skill'); \
    root and root not in sys.path and sys.path.insert(0, root)\n";

/// Python exits with 1 after an uncaught exception, and so does a script whose verdict is 1. This tells them apart,
/// by leaving the file [`crate::runtime::CRASH_REPORT`] in the script's folder, with the report that `crash.py` writes.
const CRASH_HOOK: &str = "import atexit, os, sys; \
    atexit.register(lambda request, os=os, sys=sys: request and hasattr(sys, 'last_value') \
    and __import__('_skillgate_crash').note(os.path.join(os.path.dirname(request), 'crashed')), \
    os.environ.get('CW_REQUEST'))\n";

/// On Windows, the mode that `tempfile` asks for would close a new folder to the script's own container.
const FOLDER_HOOK: &str = "import os; 'CW_REQUEST' in os.environ and setattr(os, 'mkdir', \
    __import__('functools').partial(lambda mkdir, path, mode=0o777, **more: mkdir(path, **more), os.mkdir))\n";

/// Only a Python that a script starts can have the current folder on its path. The script's own has an absolute one.
const CURRENT_FOLDER_HOOK: &str = "import os, sys; 'CW_REQUEST' in os.environ \
    and not os.path.isabs((getattr(sys, 'argv', None) or [''])[0]) and __import__('_skillgate_current_folder')\n";

/// The variable that names the modules for a waiting interpreter to import, with spaces between them.
pub const PRELOAD: &str = "SKILLGATE_PRELOAD";
const WAIT_HOOK: &str = "import os; 'SKILLGATE_HELD' in os.environ and __import__('_skillgate_wait')\n";

pub fn install(site_packages: &Path) -> io::Result<()> {
    // The skill's root comes last, so that no file of the skill can stand in for a module of ours.
    let hooks = [if cfg!(windows) { FOLDER_HOOK } else { WAIT_HOOK }, CRASH_HOOK, CURRENT_FOLDER_HOOK, SKILL_ROOT_HOOK]
        .concat();
    renew(site_packages, "_skillgate_forking.py", include_str!("forking.py"))?;
    renew(site_packages, "_skillgate_shutdown.py", include_str!("shutdown.py"))?;
    renew(site_packages, "_skillgate_wait.py", include_str!("wait.py"))?;
    renew(site_packages, "_skillgate_crash.py", include_str!("crash.py"))?;
    renew(site_packages, "_skillgate_current_folder.py", include_str!("current_folder.py"))?;
    renew(site_packages, "skillgate.pth", &hooks)
}
