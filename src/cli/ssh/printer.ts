/** Prints what workers print, no faster than the reader takes it. */
import { MaskedLines } from "../../job/lines";
import type { Mask } from "../../schema/masking";
import type { Target } from "../../ssh/targets";

/** For a command that only prints, as under `| head`. `launch` must go on when its output is gone. */
export function exitWhenOutputCloses(): void {
    process.stdout.on("error", () => process.exit(0));
}

export class OutputPrinter {
    private readonly lines = new Map<number, MaskedLines>();

    /** With `isPrefixed`, each line starts with its worker, as in `[3] text`. */
    constructor(
        private readonly isPrefixed: boolean,
        private readonly mask: Mask = String,
    ) {}

    readonly print = async ({ index }: Pick<Target, "index">, data: Buffer): Promise<void> => {
        const lines = this.lines.get(index) ?? new MaskedLines(this.mask);
        this.lines.set(index, lines);
        await this.write(index, lines.add(data));
    };

    /** Prints the last lines, which have no newline. */
    async end(): Promise<void> {
        for (const [index, lines] of this.lines) {
            const rest = lines.end();
            await this.write(index, rest && `${rest}\n`);
        }
    }

    private async write(index: number, text: string): Promise<void> {
        if (!text) return;
        const lines = this.isPrefixed ? text.replace(/\r?\n$|\r$/, "").split(/\r?\n|\r/) : undefined;
        const shown = lines?.map((line) => `[${index}] ${line}\n`).join("") ?? text;
        await new Promise((resolve) => process.stdout.write(shown, resolve));
    }
}
