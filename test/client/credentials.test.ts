// The authenticated path, against a token server and an emulator on loopback.
import { generateKeyPairSync } from "node:crypto";
import dns from "node:dns";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { gcpMetadata, GoogleAuth } from "google-auth-library";
import { TpuApi } from "../../src/client/api";
import { readConfig } from "../../src/client/config";
import { transportTo } from "../../src/client/transport";
import { authenticator } from "../../src/client/credentials";
import { endpointFor } from "../../src/client/endpoint";
import { startEmulator } from "../../src/emulator";
import { bodyOf, failureFrom, listen, pipeTo, SECOND, until, useSkippingClock } from "./support";

const NAME = "projects/demo-project/locations/us-east5-b/queuedResources/q";
const ACCOUNT = "robot@demo-project.iam.gserviceaccount.com";
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const KEY = JSON.stringify({
    type: "service_account",
    client_email: ACCOUNT,
    private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
});

const environment = { ...process.env };
let emulator, tokenServer, tokenUrl, tokenCalls, outages, hungUp, folder;

// On a Google machine the library would ask the metadata server, whatever METADATA_SERVER_DETECTION says.
gcpMetadata.setGCPResidency(false);

beforeEach(async () => {
    folder = mkdtempSync(join(tmpdir(), "pulumi-tpu-"));
    process.env.PULUMI_TPU_POLL_SCALE = "0.001";
    emulator = await startEmulator();
    [tokenCalls, outages, hungUp] = [[], [], 0];
    tokenServer = createServer(async (request, response) => {
        tokenCalls.push({ url: request.url, authorization: request.headers.authorization, body: await text(request) });
        const status = outages.shift() ?? 200;
        if (status === "cut") {
            return void response.write("{", () => response.destroy());
        }
        if (status === "hang") return void response.on("close", () => hungUp++);
        const granted = {
            accessToken: "impersonated",
            expireTime: "2099-01-01T00:00:00Z",
            access_token: "federated",
            expires_in: 3600,
        };
        response.writeHead(status, { "content-type": "application/json" });
        response.end(JSON.stringify(status === 200 ? granted : { error: { status: "NO", message: "refused" } }));
    });
    await new Promise((resolve) => tokenServer.listen(0, "127.0.0.1", resolve));
    tokenUrl = `http://127.0.0.1:${tokenServer.address().port}`;
});

afterEach(async () => {
    for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
    Object.assign(process.env, environment);
    jest.restoreAllMocks();
    rmSync(folder, { recursive: true });
    tokenServer.closeAllConnections();
    tokenServer.close();
    await emulator.close();
});

const file = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
const apiAs = (identity = {}) =>
    new TpuApi(
        transportTo({
            url: new URL(`http://${emulator.host}`),
            headers: authenticator(identity, readConfig(), tokenUrl),
        }),
        readConfig(),
    );

/** The bearer token that the service sees, which must be the same over gRPC and JSON, and for operations. */
async function tokenSeen(api) {
    await api.getRequest(NAME);
    await api.getRequest(NAME, { whole: true });
    await api.getOperation(NAME.replace("queuedResources", "operations"));
    const calls = emulator.calls();
    expect(calls.map(({ transport }) => transport)).toEqual(["grpc", "rest", "grpc"]);
    expect(new Set(calls.map(({ authorization }) => authorization)).size).toBe(1);
    return calls[0].authorization?.replace("Bearer ", "");
}

const issuerOf = (jwt) => JSON.parse(Buffer.from(jwt.split(".")[1], "base64url").toString()).iss;

test("an access token outranks a key", async () => {
    Object.assign(process.env, { GOOGLE_OAUTH_ACCESS_TOKEN: "direct\n", GOOGLE_CREDENTIALS: KEY });

    expect(await tokenSeen(apiAs())).toBe("direct");
});

test.each([
    ["a key's text", () => ({ GOOGLE_CREDENTIALS: ` ${KEY}\n` })],
    ["a key's path", () => ({ GOOGLE_CREDENTIALS: file("key.json", KEY) })],
    ["GOOGLE_CLOUD_KEYFILE_JSON", () => ({ GOOGLE_CLOUD_KEYFILE_JSON: KEY, GCLOUD_KEYFILE_JSON: "outranked" })],
    ["GCLOUD_KEYFILE_JSON", () => ({ GCLOUD_KEYFILE_JSON: file("key.json", KEY) })],
    ["a path in the home folder", () => ({ HOME: dirname(file("key.json", KEY)), GOOGLE_CREDENTIALS: "~/key.json" })],
    ["a key saved on Windows", () => ({ GOOGLE_CREDENTIALS: file("key.json", `\uFEFF${KEY}\r\n`) })],
    ["Application Default Credentials", () => ({ GOOGLE_APPLICATION_CREDENTIALS: file("key.json", KEY) })],
])("%s signs as its account", async (_, variables) => {
    Object.assign(process.env, variables());

    expect(issuerOf(await tokenSeen(apiAs()))).toBe(ACCOUNT);
});

const federation = (more = {}) =>
    JSON.stringify({
        type: "external_account",
        audience: "pool",
        subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
        token_url: `${tokenUrl}/token`,
        credential_source: { file: file("token", "from-ci") },
        ...more,
    });

test("workload identity federation trades its token", async () => {
    process.env.GOOGLE_CREDENTIALS = federation();

    expect(await tokenSeen(apiAs())).toBe("federated");
    expect(tokenCalls).toMatchObject([{ body: expect.stringContaining("subject_token=from-ci") }]);
});

describe("impersonation", () => {
    beforeEach(() =>
        Object.assign(process.env, {
            GOOGLE_OAUTH_ACCESS_TOKEN: "direct",
            GOOGLE_IMPERSONATE_SERVICE_ACCOUNT: "default@x.com",
        }),
    );

    test.each([
        [{}, "default@x.com"],
        [{ impersonate: ACCOUNT }, ACCOUNT],
    ])("with %j acts as %s", async (identity, account) => {
        expect(await tokenSeen(apiAs({ ...identity, delegates: ["go-between@x.com"] }))).toBe("impersonated");
        expect(tokenCalls).toEqual([
            {
                url: `/v1/projects/-/serviceAccounts/${account}:generateAccessToken`,
                authorization: "Bearer direct",
                body: expect.stringContaining('"delegates":["projects/-/serviceAccounts/go-between@x.com"]'),
            },
        ]);
    });

    test("that is denied fails at once, and never falls back on the caller", async () => {
        outages = [403, 403];

        await expect(apiAs().getRequest(NAME)).rejects.toThrow(/^code 16 .*unable to impersonate: refused/);
        expect(emulator.calls()).toEqual([]);
    });

    test("outlasts an outage of the token server", async () => {
        outages = [503, 503, 503, 503, 503];

        expect(await tokenSeen(apiAs())).toBe("impersonated");
    });
});

describe.each([
    {
        server: "impersonation",
        token: "impersonated",
        variables: () => ({ GOOGLE_OAUTH_ACCESS_TOKEN: "direct", GOOGLE_IMPERSONATE_SERVICE_ACCOUNT: ACCOUNT }),
    },
    { server: "federation", token: "federated", variables: () => ({ GOOGLE_CREDENTIALS: federation() }) },
])("when the token server for $server hangs", ({ token, variables }) => {
    useSkippingClock();
    beforeEach(() => {
        Object.assign(process.env, variables());
        outages = ["hang"];
    });

    test("a fresh fetch follows the time limit", async () => {
        const seen = tokenSeen(apiAs());
        await until(() => tokenCalls.length > 0);

        await jest.advanceTimersByTimeAsync(20 * SECOND);

        await until(() => tokenCalls.length > 1);
        expect(await seen).toBe(token);
    });

    test("a stop ends a create, which has not applied, and later calls work", async () => {
        const [api, stop] = [apiAs(), new AbortController()];
        const creating = failureFrom(
            api.limited({ signal: stop.signal }).createRequest(NAME, bodyOf("q"), crypto.randomUUID()),
        );
        await until(() => tokenCalls.length > 0);

        stop.abort();

        expect(await creating).toMatchObject({ kind: "unavailable", mayHaveApplied: false });
        if (token === "impersonated") await until(() => hungUp > 0);
        expect(await tokenSeen(api)).toBe(token);
    });
});

describe.each([
    {
        server: "impersonation",
        variables: () => ({ GOOGLE_OAUTH_ACCESS_TOKEN: "direct", GOOGLE_IMPERSONATE_SERVICE_ACCOUNT: ACCOUNT }),
    },
    { server: "federation", variables: () => ({ GOOGLE_CREDENTIALS: federation() }) },
])("the token server for $server", ({ variables }) => {
    function fetchToken(more = {}) {
        Object.assign(process.env, variables(), more);
        return authenticator({}, readConfig(), tokenUrl)();
    }

    test("has an outage if both of its addresses refuse", async () => {
        const addresses = ["127.0.0.1", "127.0.0.2"].map((address) => ({ address, family: 4 }));
        jest.spyOn(dns, "lookup").mockImplementation((_host, _options, answer) => answer(null, addresses));
        tokenUrl = tokenUrl.replace("127.0.0.1", "localhost");
        tokenServer.close();

        expect(await failureFrom(fetchToken())).toMatchObject({
            kind: "unavailable",
            message: expect.stringContaining("ECONNREFUSED"),
        });
    });

    test("has an outage if it hangs up in the TLS handshake", async () => {
        const server = createTcpServer((socket) => socket.once("data", () => socket.end()));
        tokenUrl = `https://${await listen(server)}`;

        expect((await failureFrom(fetchToken())).kind).toBe("unavailable");
    });

    test("has an outage if its reply breaks off", async () => {
        outages = Array(10).fill("cut");

        expect(await failureFrom(fetchToken())).toMatchObject({
            kind: "unavailable",
            message: expect.stringContaining("Premature close"),
        });
    });

    test.each([
        { NO_PROXY: "", tunnels: 1 },
        { NO_PROXY: "*", tunnels: 0 },
        { NO_PROXY: "elsewhere.test 127.0.0.1", tunnels: 0 },
        { NO_PROXY: "googleapis.com", tunnels: 1 },
    ])("is reached by $tunnels tunnels with NO_PROXY=$NO_PROXY", async ({ NO_PROXY, tunnels }) => {
        const seen = [];
        const proxy = createServer().on("connect", ({ url }, socket) => {
            seen.push(url);
            socket.write("HTTP/1.1 200 OK\r\n\r\n");
            pipeTo(new URL(tokenUrl).host, socket);
        });

        await fetchToken({ HTTPS_PROXY: `http://${await listen(proxy)}`, NO_PROXY, no_proxy: "" });

        expect([seen.length, tokenCalls.length]).toEqual([tunnels, 1]);
    });
});

test("a federation whose token file is missing is no outage", async () => {
    process.env.GOOGLE_CREDENTIALS = federation({ credential_source: { file: join(folder, "missing") } });

    expect((await failureFrom(apiAs().getRequest(NAME))).kind).toBe("login");
});

test("impersonation keeps the quota project of the caller's credentials", async () => {
    process.env.GOOGLE_CREDENTIALS = federation({ quota_project_id: "payer" });

    await tokenSeen(apiAs({ impersonate: ACCOUNT }));

    expect(emulator.calls().map(({ userProject }) => userProject)).toEqual(["payer", "payer", "payer"]);
});

test("a token with a line break inside is refused without being quoted", async () => {
    process.env.GOOGLE_OAUTH_ACCESS_TOKEN = "marker\nmarker";

    const error = await failureFrom(apiAs().getRequest(NAME));

    expect([error.kind, error.message.includes("marker")]).toEqual(["login", false]);
});

test("without credentials, the error says how to log in", async () => {
    const error = await apiAs()
        .getRequest(NAME)
        .catch((error) => error);

    expect(error.advice).toContain("Log in with `gcloud auth application-default login`");
    expect([error.message.includes("Could not load the default credentials"), emulator.calls()]).toEqual([true, []]);
});

test("a broken key is refused without being quoted", async () => {
    process.env.GOOGLE_CREDENTIALS = '{"private_key": marker}';

    const error = await apiAs()
        .getRequest(NAME)
        .catch((error) => error);

    expect(error.message).toContain("GOOGLE_CREDENTIALS holds neither");
    expect(inspect(error, { depth: null })).not.toContain("marker");
});

test("a stack with its own credentials is not destroyed as someone else", async () => {
    process.env.GOOGLE_APPLICATION_CREDENTIALS = file("key.json", KEY);

    await expect(apiAs({ variable: "GOOGLE_CREDENTIALS" }).getRequest(NAME)).rejects.toThrow(
        "GOOGLE_CREDENTIALS is not set",
    );
});

test("with TPU_EMULATOR_HOST, no credential is looked up or sent", async () => {
    const lookUps = ["getApplicationDefaultAsync", "getProjectIdAsync", "_checkIsGCE", "fromJSON"].map((method) =>
        jest.spyOn(GoogleAuth.prototype, method),
    );
    Object.assign(process.env, {
        TPU_EMULATOR_HOST: emulator.host,
        GOOGLE_OAUTH_ACCESS_TOKEN: "direct",
        GOOGLE_APPLICATION_CREDENTIALS: file("key.json", "broken"),
        GCE_METADATA_HOST: new URL(tokenUrl).host,
    });

    expect(
        await tokenSeen(new TpuApi(transportTo(endpointFor({ impersonate: ACCOUNT }, readConfig())), readConfig())),
    ).toBeUndefined();
    expect([lookUps.flatMap((spy) => spy.mock.calls), tokenCalls]).toEqual([[], []]);
});

test("a key file that is missing is named, with its variable", async () => {
    process.env.GCLOUD_KEYFILE_JSON = join(folder, "absent.json");

    await expect(apiAs({}).getRequest(NAME)).rejects.toThrow(/GCLOUD_KEYFILE_JSON holds .*absent.json does not exist/);
});
