/** Reads the tar archive that a worker sends, a file at a time. */
import { PassThrough } from "node:stream";
import { extract, type Headers } from "tar-stream";
import type { WorkerSession } from "../../ssh/session";
import { askWorker, type Request } from "../runs";

/** It may leave `content` unread. */
export type OnEntry = (header: Headers, content: AsyncIterable<Buffer>) => Promise<void>;

export type Receipt = { state: "received" | "absent" } | { state: "failed"; reason: string };

class ArchiveReader {
    private readonly input = new PassThrough();
    /** Gives what went wrong, if anything did. */
    readonly done: Promise<Error | undefined>;

    constructor(onEntry: OnEntry) {
        const entries = extract();
        this.input.pipe(entries).on("error", () => undefined);
        this.input.on("error", (error) => entries.destroy(error));
        const readAll = async (): Promise<undefined> => {
            for await (const entry of entries) {
                await onEntry(entry.header, entry);
                entry.resume();
            }
        };
        this.done = readAll()
            .catch((error: Error) => error)
            .finally(() => this.input.destroy());
    }

    /** Ends once the reader has room for more. */
    async add(data: Buffer): Promise<void> {
        const { input } = this;
        if (!input.destroyed && !input.write(data)) {
            await new Promise<void>((resolve) => {
                const goOn = (): void => (input.off("drain", goOn).off("close", goOn), resolve());
                input.on("drain", goOn).on("close", goOn);
            });
        }
        const error = input.destroyed && (await this.done);
        if (error) throw error;
    }

    end(): Promise<Error | undefined> {
        this.input.end();
        return this.done;
    }

    async cutOff(): Promise<void> {
        this.input.destroy(new Error("The connection ended."));
        await this.done;
    }
}

/** After a dropped connection, the archive is read again from its start. It rejects if a file cannot be written. */
export async function receiveArchive(
    session: WorkerSession,
    request: Pick<Request, "action" | "variables">,
    onEntry: OnEntry,
): Promise<Receipt> {
    let reader: ArchiveReader | undefined;
    try {
        const answer = await askWorker(session, () => ({
            ...request,
            async onReply(word) {
                if (word !== "hello" && word !== "archive") return;
                await reader?.cutOff();
                reader = word === "archive" ? new ArchiveReader(onEntry) : undefined;
            },
            onData: (data) => reader?.add(data),
        }));
        if (answer.state === "unreachable") return { state: "failed", reason: answer.reason };
        const error = await reader?.end();
        if (answer.state === "refused") return { state: "failed", reason: answer.reason };
        if (error) throw error;
        return { state: reader ? "received" : "absent" };
    } finally {
        await reader?.cutOff();
    }
}
