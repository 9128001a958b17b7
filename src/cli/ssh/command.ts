/** Each action loads its code late, as the help must not wait for Google's client. */
import type { Command } from "commander";
import { addForward, withAccessFlags, workerOption, type AccessFlags, type SshFlags } from "./flags";

export const sshCommand = withAccessFlags("ssh")
    .description("Open a shell on one worker, or run a command on several.")
    .usage("[NAME] [options] [-- COMMAND]")
    .argument("[words...]", "The TPU's name, if the stack has several. After --, the command.")
    .addOption(workerOption("worker 0"))
    .option("-L <port:host:port>", "Forward a local port, as OpenSSH does. Repeat the flag for several.", addForward)
    .action(async (words: string[], flags: SshFlags, self: Command) => {
        // The parser does not say which words came after `--`.
        const command = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : [];
        const [name, ...stray] = words.slice(0, words.length - command.length);
        if (stray.length > 0) self.error("error: Put -- before the command, as in `pulumi-tpu ssh train -- uptime`.");
        const { runSsh } = await import("./shell.js");
        process.exitCode = await runSsh(name, command.join(" "), flags);
    });

export const sshConfigCommand = withAccessFlags("ssh-config")
    .description("Print `Host NAME-0` entries, so that scp, rsync and editors reach the workers.")
    .action(async (flags: AccessFlags) => {
        const { printSshConfig } = await import("./config.js");
        process.exitCode = await printSshConfig(flags);
    });
