/** Whether bash can parse a script, asked on this machine so that a preview can refuse it. */
import { spawnSync } from "node:child_process";
import { unixText } from "../ssh/text";

/** macOS has bash 3, which lacks syntax that the workers' bash has. It can still tell that a script ends too early. */
const ENDS_TOO_EARLY = /unexpected (EOF|end of file)/;

/** Bash's own words, without the line of the script that it quotes. The workers parse the script again before a start. */
export function syntaxFault(script: string): string | undefined {
    const { status, stdout, stderr } = spawnSync(
        "bash",
        ["--norc", "-c", 'echo "$BASH_VERSINFO"; exec "$BASH" --norc -O extglob -n'],
        {
            input: unixText(script),
            env: { PATH: process.env.PATH },
            encoding: "utf8",
        },
    );
    const [, said] = /: (line \d+: (?!warning).*)/.exec(stderr ?? "") ?? [];
    const isCertain = Number(stdout) >= 4 || ENDS_TOO_EARLY.test(said ?? "");
    return status && isCertain ? said : undefined;
}
