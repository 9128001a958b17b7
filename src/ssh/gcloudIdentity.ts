/** The variables that make gcloud act as the provider does. With none of them, gcloud uses its own login. */
import { readFileSync } from "node:fs";
import attempt from "lodash/attempt";
import get from "lodash/get";
import memoize from "lodash/memoize";
import pickBy from "lodash/pickBy";
import type { Config } from "../client/config";
import type { Identity } from "../client/credentials";
import { privateFile } from "../system/temporary";

/** gcloud takes a key only as a file. OS Login needs the account's name too. */
const keyVariables = memoize((jsonOrPath: string): NodeJS.ProcessEnv => {
    const isJson = jsonOrPath.startsWith("{");
    const key = attempt((): unknown =>
        JSON.parse(isJson ? jsonOrPath : new TextDecoder().decode(readFileSync(jsonOrPath))),
    );
    return {
        CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE: isJson ? privateFile("credentials.json", jsonOrPath) : jsonOrPath,
        CLOUDSDK_CORE_ACCOUNT: get(key, "client_email"),
    };
});

/** Where the emulator stands in for Google, it does so for gcloud too, and no credentials are sent. */
const emulatorVariables = (host: string): NodeJS.ProcessEnv => ({
    CLOUDSDK_API_ENDPOINT_OVERRIDES_TPU: `http://${host}/`,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE: `http://${host}/compute/v1/`,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_OSLOGIN: `http://${host}/`,
    CLOUDSDK_AUTH_ACCESS_TOKEN: "emulator",
    CLOUDSDK_CORE_CHECK_GCE_METADATA: "false",
});

/** The whole environment for gcloud. Variables keep a token out of command lines. */
export function gcloudEnvironment(identity: Identity, { credentials, emulatorHost }: Config): NodeJS.ProcessEnv {
    if (emulatorHost) return { ...emulatorVariables(emulatorHost), ...process.env };
    const key = credentials.key ?? process.env.GOOGLE_APPLICATION_CREDENTIALS;
    const target = identity.impersonate ?? credentials.impersonate;
    const delegates = (identity.delegates ?? []).map((account) => account.replace(/^projects\/.*\//, ""));
    const own = {
        ...(key && !credentials.accessToken && keyVariables(key)),
        CLOUDSDK_AUTH_ACCESS_TOKEN: credentials.accessToken,
        CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT: target && [...delegates, target].join(","),
        CLOUDSDK_BILLING_QUOTA_PROJECT: identity.billingProject ?? credentials.billingProject,
    };
    return { ...process.env, ...pickBy(own) };
}
