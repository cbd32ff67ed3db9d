// Sends a script's requests to the run's proxy. Node ignores HTTPS_PROXY, and its newer switch for that misses the
// clients that bring their own agent, so this works below all of them. The sandbox allows no other way out either way.
"use strict";

const { subscribe } = require("diagnostics_channel");
const http = require("http");
const https = require("https");
const net = require("net");
const { Duplex } = require("stream");
const tls = require("tls");

// The proxy's one port for plain HTTP and tunnels. On macOS it asks for a password.
function readProxy(address) {
  const { hostname, port, username, password } = new URL(address);
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  return { host: hostname, port: Number(port), authorization: username && `Basic ${login}` };
}

// A stream to `target` through the proxy. What is written to it waits until the proxy has agreed.
function openTunnel(proxy, target) {
  const socket = net.connect({ host: proxy.host, port: proxy.port });
  const stream = new Duplex({
    read: () => socket.resume(),
    write: (bytes, _encoding, done) => socket.write(bytes, done),
    final: (done) => socket.end(done),
    destroy(error, done) {
      socket.destroy();
      done(error);
    },
  });
  stream.cork();
  const login = proxy.authorization ? `Proxy-Authorization: ${proxy.authorization}\r\n` : "";
  socket.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n${login}\r\n`);

  let answer = "";
  const refuse = () => {
    const error = new Error(`the proxy gave no tunnel to ${target}: ${answer.split("\r\n")[0]}`);
    stream.destroy(Object.assign(error, { code: "ECONNREFUSED" }));
  };
  const isOpen = () => /^HTTP\/1\.[01] 200 /.test(answer) && answer.endsWith("\r\n\r\n");
  // In TLS the client speaks first, so no byte of the host's follows the proxy's answer.
  socket.on("data", (bytes) => {
    if (isOpen()) {
      if (!stream.push(bytes)) socket.pause();
      return;
    }
    answer += bytes.toString("latin1");
    if (isOpen()) stream.uncork();
    else if (answer.includes("\r\n\r\n")) refuse();
  });
  socket.on("end", () => (isOpen() ? stream.push(null) : refuse()));
  socket.on("error", (error) => stream.destroy(error));
  return { stream, socket };
}

function tunnelTls(proxy) {
  const connect = tls.connect;
  // It is called with options, or with a port, a host and options, and may get a listener last.
  tls.connect = (...given) => {
    const [port, host] = given;
    const named = typeof port === "object" ? {} : { port, ...(typeof host === "string" && { host }) };
    const options = { ...named, ...given.find((one) => typeof one === "object") };
    if (options.socket || options.path || !Number(options.port)) return connect(...given);
    const { stream, socket } = openTunnel(proxy, `${options.host ?? "localhost"}:${options.port}`);
    const secure = connect({ ...options, socket: stream }, ...given.filter((one) => typeof one === "function"));
    // An agent lets go of its idle connections in this way, so that they do not keep the script from ending.
    secure.ref = () => (socket.ref(), secure);
    secure.unref = () => (socket.unref(), secure);
    return secure;
  };
}

// Plain HTTP gets no tunnel. The connection goes to the proxy, and each request names its whole address.
function forwardHttp(proxy) {
  const connect = net.connect;
  net.connect = net.createConnection = (options, ...more) => {
    const isToHost = typeof options === "object" && options.port && !options.path && !options.socketPath;
    return connect(isToHost ? { ...options, host: proxy.host, port: proxy.port } : options, ...more);
  };
  http.Agent.prototype.createConnection = net.connect;

  const addRequest = http.Agent.prototype.addRequest;
  http.Agent.prototype.addRequest = function (request, options, ...more) {
    if (this.protocol === "http:" && request.path.startsWith("https://")) {
      // axios reads HTTPS_PROXY itself, and would hand the proxy an HTTPS request in the clear.
      const { hostname, port, pathname, search } = new URL(request.path);
      request.removeHeader("Proxy-Authorization");
      Object.assign(request, { path: pathname + search, agent: https.globalAgent });
      return https.globalAgent.addRequest(request, { host: hostname, port: Number(port) || 443 });
    }
    if (this.protocol === "http:" && request.path.startsWith("/") && !options.socketPath) {
      nameWholeAddress(request, `http://${options.host}:${options.port}`, proxy.authorization);
    }
    return addRequest.call(this, request, options, ...more);
  };

  // undici, which is behind `fetch`, shows each request here before it sends it.
  subscribe("undici:request:create", ({ request }) => {
    const origin = new URL(request.origin);
    if (origin.protocol === "http:" && request.path.startsWith("/")) {
      request.path = origin.origin + request.path;
      if (proxy.authorization) request.addHeader("proxy-authorization", proxy.authorization);
    }
  });
}

function nameWholeAddress(request, origin, authorization) {
  request.path = origin + request.path;
  if (request.headersSent) {
    // With `Expect`, or with headers given as a list, Node has already put the request's head together.
    const login = authorization ? `\r\nProxy-Authorization: ${authorization}` : "";
    request._header = request._header.replace(/^.*/, () => `${request.method} ${request.path} HTTP/1.1${login}`);
  } else if (authorization) {
    request.setHeader("Proxy-Authorization", authorization);
  }
}

if (process.env.HTTPS_PROXY) {
  const proxy = readProxy(process.env.HTTPS_PROXY);
  tunnelTls(proxy);
  forwardHttp(proxy);
  // On Linux a script's connection is a unix socket, which refuses this option. Some versions of `fetch` always set it.
  net.Socket.prototype.setTypeOfService &&= function () {
    return this;
  };
}
