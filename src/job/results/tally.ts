/** Counts what a save of files has done, and says it. */
import type { Target } from "../../ssh/targets";
import { printableLine } from "../../system/printable";
import { groupWorkers } from "../words";

const MOST_NAMED = 5;
const PROGRESS_MS = 1000;

const sizeText = (bytes: number): string =>
    bytes < 1e6
        ? `${Math.ceil(bytes / 1e3)} kB`
        : bytes < 1e9
          ? `${Math.round(bytes / 1e6)} MB`
          : `${(bytes / 1e9).toFixed(1)} GB`;

const filesText = (count: number): string => `${count} file${count === 1 ? "" : "s"}`;

export class Tally {
    private receivedBytes = 0;
    private shownMs = 0;
    private readonly saved = new Map<string, { count: number; bytes: number }>();
    private readonly remarks = new Map<string, { count: number; names: string[] }>();
    private readonly failures: { target: Target; text: string }[] = [];

    constructor(private readonly onProgress?: (text: string) => void) {}

    async *counted(content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
        for await (const data of content) {
            this.receivedBytes += data.length;
            if (Date.now() - this.shownMs >= PROGRESS_MS) {
                this.shownMs = Date.now();
                this.onProgress?.(`Saving the run's files: ${sizeText(this.receivedBytes)} so far`);
            }
            yield data;
        }
    }

    addSaved(folder: string, bytes: number): void {
        const before = this.saved.get(folder) ?? { count: 0, bytes: 0 };
        this.saved.set(folder, { count: before.count + 1, bytes: before.bytes + bytes });
    }

    /** `lead` is what is said of these paths. `count` may include some that are not given. */
    remark(lead: string, paths: string[], count = paths.length): void {
        const before = this.remarks.get(lead) ?? { count: 0, names: [] };
        const names = [...before.names, ...paths].slice(0, MOST_NAMED);
        if (count > 0) this.remarks.set(lead, { count: before.count + count, names });
    }

    addFailure(target: Target, text: string): void {
        this.failures.push({ target, text });
    }

    /** Sentences on what was saved where, and what was not. */
    summary(): string {
        const saved = [...this.saved].map(
            ([folder, { count, bytes }]) => `Saved ${filesText(count)} (${sizeText(bytes)}) in ${folder}.`,
        );
        const remarks = [...this.remarks].map(([lead, { count, names }]) => {
            const more = count > names.length ? ` and ${count - names.length} more` : "";
            return `${lead}: ${names.join(", ")}${more}.`;
        });
        return printableLine([...saved, ...remarks].join(" "));
    }

    fault(): string | undefined {
        const inOrder = this.failures.toSorted((a, b) => a.target.index - b.target.index);
        return printableLine(groupWorkers(inOrder).join(" ")) || undefined;
    }
}
