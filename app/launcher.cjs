// For a host that can only run `node FILE server`. It starts the `portside` command that was installed beside it,
// and passes on stdio, signals and the exit code.
const { spawn } = require("node:child_process");
const { fstatSync } = require("node:fs");
const { constants } = require("node:os");
const { join } = require("node:path");

const command = join(__dirname, process.platform === "win32" ? "portside.exe" : "portside");
const args = process.argv.slice(2);

// The server reads a pipe of ours, not the host's, so that it sees the end of stdin even if we are killed outright.
const tied = args[0] === "server";
const child = spawn(command, args, { stdio: [tied ? "pipe" : "inherit", "inherit", "inherit"], windowsHide: true });

child.on("error", (error) => {
  console.error(`portside: cannot start ${command}: ${error.message}. Use the path that "portside launcher" prints.`);
  process.exit(2);
});
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => child.kill(signal));

const stdin = fstatSync(0);
if (tied && child.stdin && !stdin.isCharacterDevice() && !stdin.isFile()) {
  child.stdin.on("error", () => {});
  process.stdin.on("error", () => child.stdin.end()).pipe(child.stdin);
}
