import { authenticator } from "./credentials";
import type { Headers, Identity } from "./credentials";
import type { Config } from "./config";

/** Where calls go, and what authenticates them. */
export interface Endpoint {
    url: URL;
    headers(): Promise<Headers>;
}

export const CALL_TIMEOUT_MS = 30_000;

export const isPlainText = ({ url }: Endpoint): boolean => url.protocol === "http:";

export function endpointFor(identity: Identity, config: Config): Endpoint {
    const emulator = config.emulatorHost;
    if (!emulator) return { url: new URL("https://tpu.googleapis.com"), headers: authenticator(identity, config) };
    const url = `http://${emulator.replace(/^http:\/\//, "")}`;
    if (!/^http:\/\/[^/]+:\d+\/?$/.test(url) || !URL.canParse(url)) {
        throw new Error(`TPU_EMULATOR_HOST is "${emulator}". Set it to host:port, such as 127.0.0.1:8470.`);
    }
    return { url: new URL(url), headers: () => Promise.resolve({}) };
}
