import { readFileSync } from "node:fs";
import { ADVICE } from "../../src/client/classification";
import { failureOf } from "../../src/client/failure";
import { errors, startEmulator } from "../../src/emulator";
import { apiAt, bodyOf, failureFrom, INSTANT, nameOf, seed } from "./support";

const detail = (type, fields) => ({ "@type": `type.googleapis.com/google.rpc.${type}`, ...fields });
const withDetails = (status, ...details) => ({ ...status, details });
const because = (reason, metadata = {}) =>
    withDetails({ code: 7, message: "Denied." }, detail("ErrorInfo", { reason, metadata }));
const violating = (violation) => withDetails(errors.exhausted(), detail("QuotaFailure", { violations: [violation] }));
const RETRY = detail("RetryInfo", { retryDelay: "1.500s" });

test.each([
    ["quota", errors.quota()],
    ["quota", errors.regionQuota("us-east5", 64)],
    ["quota", errors.addressQuota()],
    ["quota", { ...errors.addressQuota(), code: 13 }],
    ["quota", errors.quotaExceeded()],
    ["quota", violating({ description: "Too many chips." })],
    ["zeroQuota", errors.regionQuota()],
    ["zeroQuota", errors.quota("us-east5-b", 0)],
    ["zeroQuota", violating({ quotaId: "Chips", quotaValue: "0" })],
    ["zeroQuota", because("RESOURCE_QUOTA_EXCEEDED", { quota_limit_value: "0" })],
    ["capacity", errors.stockOut()],
    ["capacity", withDetails(errors.stockOut(), RETRY)],
    ["capacity", errors.insufficientCapacity()],
    ["capacity", errors.reservationNotFound()],
    ["capacity", errors.reservationStockOut()],
    ["rateLimit", errors.rateLimit()],
    ["rateLimit", errors.readRateLimit()],
    ["rateLimit", errors.exhausted()],
    ["rateLimit", { ...errors.rateLimited(), message: errors.quota().message }],
    ["rateLimit", violating({ quotaId: "ReadsPerMinutePerProject" })],
    ["rateLimit", withDetails({ code: 8, message: "Slow down." }, RETRY)],
    ["reservation", errors.reservation()],
    ["reservation", errors.badRequest("reservation for request queue")],
    ["internal", errors.internal()],
    ["unavailable", errors.unavailable()],
    ["unavailable", { code: 14, message: "certificate has expired" }],
    ["unavailable", {}],
    ["permission", errors.permission()],
    ["permission", errors.zoneBarred()],
    ["permission", errors.queueBarred()],
    ["login", { code: 16, message: "The token has expired." }],
    ["invalid", errors.badType("v9-8")],
    ["invalid", errors.noFlexStart()],
    ["invalid", errors.spotWithStandard()],
    ["invalid", errors.badRequest("valid_until_time is in the past")],
    ["exists", errors.alreadyExists("quota-test")],
    ["notFound", errors.notFound("my-reservation")],
    ["wrongState", errors.deleteRefused("ACTIVE")],
    ["wrongState", errors.updateRefused("STOPPED")],
    ["preempted", errors.preempted()],
    ["expired", { code: 4, message: "It was not granted before its valid-until time." }],
    ["expired", { code: 9, message: "The request has expired." }],
    ["other", { code: 9, message: "The disk is preserved by a lien." }],
    ["other", { code: 12, message: "", details: [null, 7] }],
])("%s is the kind of %j", (kind, status) => expect(failureOf(status).kind).toBe(kind));

test.each([
    [
        errors.regionQuota(),
        /neither waiting nor deleting.*ForTPUAPI is 0 in region us-east5.*on-demand TPUs have a separate quota/,
    ],
    [errors.quota("us-east5-b", 0, "TPUV6EPerProjectPerZoneForTPUAPI"), /neither waiting.*`spot: true`/],
    [
        errors.quota("us-east5-b", 20, "QueuedResourcePerProjectPerZone"),
        /Delete requests.*is 20 in zone us-east5-b. This quota counts requests/,
    ],
    [errors.addressQuota(), /enableExternalIps/],
    [because("SERVICE_DISABLED"), /gcloud services enable/],
    [because("USER_PROJECT_DENIED"), /billing project/],
])("the advice for %j can work", (status, advice) => expect(failureOf(status).advice).toMatch(advice));

test("a failure keeps no detail that may quote the request", () => {
    const status = withDetails(errors.badRequest("no"), detail("BadRequest", { fieldViolations: ["marker"] }), RETRY);

    expect(failureOf(status).status.details).toEqual([RETRY]);
});

describe.each([
    { transport: "grpc", whole: false },
    { transport: "rest", whole: true },
])("over $transport", ({ transport, whole }) => {
    let emulator, api;
    beforeEach(async () => {
        emulator = await startEmulator({ autoGrant: false, timings: INSTANT });
        api = apiAt(emulator.host).limited({ attempts: 1 });
    });
    afterEach(() => emulator.close());

    const body = { ...bodyOf("q"), ...(whole && { provisioningModel: "SPOT" }) };
    const create = () => api.createRequest(nameOf("q"), body, crypto.randomUUID());
    const PLACES = {
        rpc: () => failureFrom(create()),
        async operation() {
            const { name } = await create();
            // An operation is read as JSON once replies have been large.
            if (whole)
                await api.createRequest(
                    nameOf("m"),
                    bodyOf("m", { slices: 8, node: { metadata: { a: "a".repeat(200_000) } } }),
                    crypto.randomUUID(),
                );
            return failureOf((await api.getOperation(name)).error);
        },
        async failedData() {
            await seed(emulator, ["q"]);
            emulator.advance(60_000);
            return failureOf((await api.getRequest(nameOf("q"), { whole })).state.failedData.error);
        },
    };

    // The three have one code and one message.
    describe.each([
        { error: errors.rateLimited(1.5), want: { kind: "rateLimit", retryAfterMs: 1500 } },
        { error: errors.quotaExceeded(), want: { kind: "quota" } },
        { error: violating({ description: errors.regionQuota().message }), want: { kind: "zeroQuota" } },
    ])("details tell $want.kind", ({ error, want }) =>
        test.each(Object.keys(PLACES))("in the %s", async (via) => {
            emulator.inject({ method: "CreateQueuedResource", via, error });

            expect(await PLACES[via]()).toMatchObject(want);
            expect(emulator.calls().at(-1).transport).toBe(transport);
        }),
    );

    test('"Reservation not found" does not say that a request is gone', async () => {
        emulator.inject({ error: errors.reservationNotFound() });

        await expect(api.getRequest(nameOf("q"), { whole })).rejects.toMatchObject({ kind: "capacity" });
    });
});

test("docs/errors.md says what to do about each kind", () => {
    const page = readFileSync(`${__dirname}/../../docs/errors.md`, "utf8");
    const section = page.split("## What to do\n")[1].split("\n#")[0];

    expect([...section.matchAll(/^\| `(\w+)`/gm)].map(([, kind]) => kind)).toEqual(Object.keys(ADVICE));
});
