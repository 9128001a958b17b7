import type { Config } from "./config";

/** An entry of NO_PROXY is `*`, or a host or domain, with or without a leading dot and a port. */
function isExcepted(url: URL, entry: string): boolean {
    const port = url.port || "443";
    const [domain, onPort = port] = entry
        .toLowerCase()
        .replace(/^\*?\./, "")
        .split(":");
    return entry === "*" || (onPort === port && `.${url.hostname}`.endsWith(`.${domain}`));
}

/** Both transports, and the calls for tokens, are told this proxy. Left to themselves, they would read different variables. */
export function proxyFor(url: URL, { proxy }: Config): URL | undefined {
    if (!proxy.url || proxy.exceptions.some((entry) => isExcepted(url, entry))) return undefined;
    const text = proxy.url.includes("://") ? proxy.url : `http://${proxy.url}`;
    if (/^https?:/i.test(text) && URL.canParse(text) && !/%(?![\da-f]{2})/i.test(text)) return new URL(text);
    // The value is not quoted, as it may hold a password.
    throw new Error(
        "HTTPS_PROXY or HTTP_PROXY is not the URL of an HTTP proxy. Set it to http://host:port, " +
            "with any password percent-encoded, or add googleapis.com to NO_PROXY.",
    );
}
