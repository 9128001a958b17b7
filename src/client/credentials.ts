import { existsSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { gaxios, GoogleAuth, Impersonated, OAuth2Client } from "google-auth-library";
import type { AuthClient, JWTInput } from "google-auth-library";
import { HttpsProxyAgent } from "https-proxy-agent";
import type { Config } from "./config";
import { amended, failureOf } from "./failure";
import type { Failure } from "./failure";
import { SharedWork, unlessAborted, within } from "./limits";
import { proxyFor } from "./proxy";
import { codeOf } from "./status";
import type { CodeName } from "./status";

/** Who calls the API, beyond what the environment says. It holds no secret, and is kept in the stack's state. */
export interface Identity {
    impersonate?: string;
    delegates?: string[];
    /** The OAuth scopes of the tokens, in place of `cloud-platform`. */
    scopes?: string[];
    /** The project that is charged for calls, and whose quota of calls they use. `""` overrules the environment's. */
    billingProject?: string;
    /** The variable that stands for the stack's `gcp:` credentials, which a provider cannot read. */
    variable?: "GOOGLE_OAUTH_ACCESS_TOKEN" | "GOOGLE_CREDENTIALS";
}

export type Headers = Record<string, string>;

const TOKEN_LIMIT_MS = 20_000;
const SCOPES = ["https://www.googleapis.com/auth/cloud-platform"];

/** The message of a parse error quotes the key, and so does that of a missing file when the "path" is a broken key. */
function readKey(jsonOrPath: string, variable = "GOOGLE_CREDENTIALS"): JWTInput {
    const text = jsonOrPath.trim();
    try {
        return JSON.parse(text.startsWith("{") ? text : new TextDecoder().decode(readFileSync(text))) as JWTInput;
    } catch {
        const isPath = existsSync(text) || /^[^{"\n]{1,255}\.json$/.test(text);
        const file = isPath
            ? ` The file ${text} ${existsSync(text) ? "cannot be read as JSON" : "does not exist"}.`
            : "";
        throw new Error(`${variable} holds neither a JSON key nor the path of a readable key file.${file}`);
    }
}

async function sourceClient(given: Config["credentials"], scopes: string[]): Promise<AuthClient> {
    const { accessToken: token, key, keyVariable } = given;
    // gRPC would quote a header that it cannot send.
    if (token && /[^!-~]/.test(token))
        throw new Error(
            "GOOGLE_OAUTH_ACCESS_TOKEN holds more than a token. Set it to the token alone, with no spaces or line breaks.",
        );
    if (token) return new OAuth2Client({ credentials: { access_token: token } });
    // Without a project id the library would look for one, by running gcloud and asking the metadata server.
    const auth = new GoogleAuth({ scopes, projectId: "-", credentials: key ? readKey(key, keyVariable) : undefined });
    auth.useJWTAccessWithScope = true;
    return auth.getClient();
}

/** Left to itself, the library reads NO_PROXY by rules of its own, which know neither `*` nor a bare domain. */
function routeTokenCalls(client: AuthClient, config: Config, signal: AbortSignal): void {
    function agent({ href }: URL): http.Agent {
        const url = new URL(href);
        const proxy = proxyFor(url, config);
        if (proxy) return new HttpsProxyAgent(proxy, { signal });
        return url.protocol === "http:" ? http.globalAgent : https.globalAgent;
    }
    // A federation trades its token through a private client.
    const { stsCredential } = client as { stsCredential?: Pick<AuthClient, "transporter"> };
    for (const { transporter } of [client, stsCredential ?? client]) transporter.defaults = { signal, agent };
}

async function authClient(
    identity: Identity,
    config: Config,
    signal: AbortSignal,
    iamUrl: string | undefined,
): Promise<AuthClient> {
    const { credentials } = config;
    const given = { GOOGLE_OAUTH_ACCESS_TOKEN: credentials.accessToken, GOOGLE_CREDENTIALS: credentials.key };
    if (identity.variable && !given[identity.variable]) {
        throw new Error(
            `The stack's configuration sets gcp:credentials or gcp:accessToken, but ${identity.variable} is not set. Export that variable with the same value.`,
        );
    }
    const targetPrincipal = identity.impersonate ?? credentials.impersonate;
    const { scopes = SCOPES } = identity;
    const source = await sourceClient(credentials, targetPrincipal ? SCOPES : scopes);
    routeTokenCalls(source, config, signal);
    if (!targetPrincipal) return source;
    const delegates = identity.delegates?.map((account) =>
        account.replace(/^(?!projects\/)/, "projects/-/serviceAccounts/"),
    );
    return new Impersonated({
        sourceClient: source,
        targetPrincipal,
        delegates,
        targetScopes: scopes,
        quotaProjectId: source.quotaProjectId,
        endpoint: iamUrl,
    });
}

function noCredentials(code: CodeName, reason: string): Failure {
    const failure = failureOf({ code: codeOf(code), message: `Could not get Google credentials. ${reason}` });
    return amended(failure, { mayHaveApplied: false });
}

/** A token server that is down or out of reach is an outage like any other, and must not end a long wait. */
function toFailure(error: NodeJS.ErrnoException & { response?: { status: number } }): Failure {
    const { code = "", message, response } = error;
    if (response) {
        const isOutage = response.status >= 500 || [408, 429].includes(response.status);
        return noCredentials(isOutage ? "UNAVAILABLE" : "UNAUTHENTICATED", message);
    }
    // Any other error is of a key or a file. One of a call has the socket's code, and at times no words for it.
    if (!(error instanceof gaxios.GaxiosError)) return noCredentials("UNAUTHENTICATED", message);
    return noCredentials("UNAVAILABLE", message.includes(code) ? message : `${message} (${code})`);
}

/** Gives the headers that authenticate a call. Credentials are read at the first call; tokens renew themselves. */
export function authenticator(
    identity: Identity,
    config: Config,
    iamUrl?: string,
): (signal?: AbortSignal) => Promise<Headers> {
    let session: { client: Promise<AuthClient>; controller: AbortController } | undefined;
    let fetching: SharedWork<Headers> | undefined;

    async function fetchHeaders(limit: AbortSignal): Promise<Headers> {
        if (!session) {
            const controller = new AbortController();
            session = { controller, client: authClient(identity, config, controller.signal, iamUrl) };
        }
        const used = session;
        try {
            return await unlessAborted(
                used.client.then((client) => client.getRequestHeaders()),
                limit,
            );
        } catch (error) {
            // A client makes every later call wait for a fetch that hangs, so the next one gets a new client.
            if (session === used) session = undefined;
            used.controller.abort();
            throw limit.aborted
                ? noCredentials("UNAVAILABLE", "The token server did not answer.")
                : toFailure(error as Error);
        }
    }

    return (signal) => {
        if (!fetching?.running) {
            const deadlineMs = Date.now() + TOKEN_LIMIT_MS;
            fetching = new SharedWork((shared) => within({ signal: shared, deadlineMs }, fetchHeaders));
        }
        return fetching.join(signal);
    };
}
