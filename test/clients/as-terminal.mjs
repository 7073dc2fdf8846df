// A preload: the command takes its output for a terminal.
process.stdout.isTTY = true;
