import type { Config } from "./config";
import { authenticator } from "./credentials";
import type { Headers, Identity } from "./credentials";
import { amended, EMULATOR_ADVICE, failureOf } from "./failure";
import type { Failure } from "./failure";
import { proxyFor } from "./proxy";
import { codeOf } from "./status";

/** Where calls go, and what authenticates them. */
export interface Endpoint {
    url: URL;
    proxy?: URL;
    headers(signal?: AbortSignal): Promise<Headers>;
}

/** An attempt is given up after this long without a byte of its reply. */
export const SILENCE_LIMIT_MS = 30_000;

/** Only the emulator is. */
export const isPlainText = ({ url }: Endpoint): boolean => url.protocol === "http:";

/** The failure of an attempt to which the API gave no answer. */
export function noAnswer(endpoint: Endpoint, reason: string, mayHaveApplied: boolean): Failure {
    const { url, proxy } = endpoint;
    const emulated = isPlainText(endpoint);
    const peer = emulated ? `the emulator at ${url.host} (TPU_EMULATOR_HOST)` : url.host;
    // The proxy's URL may hold a password.
    const message = `No answer from ${peer}${proxy ? ` through the proxy ${proxy.host}` : ""}: ${reason}`;
    const failure = failureOf({ code: codeOf("UNAVAILABLE"), message });
    return amended(failure, { mayHaveApplied, advice: emulated ? EMULATOR_ADVICE : failure.advice });
}

function emulatorUrl(host: string): URL {
    const url = `http://${host.replace(/^http:\/\//, "")}`;
    if (/^http:\/\/[^/]+:\d+\/?$/.test(url) && URL.canParse(url)) return new URL(url);
    throw new Error(`TPU_EMULATOR_HOST is "${host}". Set it to host:port, such as 127.0.0.1:8470.`);
}

function billingHeaders(project: string | undefined): Headers {
    if (!project) return {};
    if (/^[\w.:-]+$/.test(project)) return { "x-goog-user-project": project };
    throw new Error(
        `The billing project is ${JSON.stringify(project)}. Set gcp:billingProject or GOOGLE_BILLING_PROJECT to a project's id.`,
    );
}

export function endpointFor(identity: Identity, config: Config): Endpoint {
    const billing = billingHeaders(identity.billingProject ?? config.credentials.billingProject);
    if (config.emulatorHost) return { url: emulatorUrl(config.emulatorHost), headers: () => Promise.resolve(billing) };
    const url = new URL("https://tpu.googleapis.com");
    const authenticate = authenticator(identity, config);
    return {
        url,
        proxy: proxyFor(url, config),
        headers: async (signal) => ({ ...(await authenticate(signal)), ...billing }),
    };
}
