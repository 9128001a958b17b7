import { PARENT, refusal, setUp } from "./fixture";

interface Page {
    queuedResources?: { name: string }[];
    nextPageToken?: string;
    unreachable?: string[];
}

const idsOf = ({ queuedResources = [] }: Page) => queuedResources.map(({ name }) => name.split("/").pop());

test("a delete between pages hides no other request", async () => {
    const { emulator, create, get } = setUp({ pageSize: 2 });
    for (const id of ["c", "a", "b"]) await create(id);
    const first = await get<Page>("queuedResources", { pageSize: "50" });
    emulator.vanish("a");
    const second = await get<Page>("queuedResources", { pageToken: first.nextPageToken ?? "" });
    expect([idsOf(first), idsOf(second), second.nextPageToken]).toEqual([["a", "b"], ["c"], undefined]);
});

test.each([
    { zone: "-", options: {}, want: [["west", "east"], undefined] },
    { zone: "us-east5-b", options: {}, want: [["east"], undefined] },
    { zone: "-", options: { barredZones: ["us-east5-b"] }, want: [["west"], undefined] },
    { zone: "-", options: { unreachableZones: ["us-east5-b"] }, want: [["west"], ["us-east5-b"]] },
    { zone: "us-east5-b", options: { unreachableZones: ["us-east5-b"] }, want: [[], ["us-east5-b"]] },
])("zone $zone with $options lists $want", async ({ zone, options, want }) => {
    const { emulator, createIn, get } = setUp();
    await createIn(PARENT, "east");
    await createIn("projects/lab/locations/europe-west4-a", "west");
    await createIn("projects/other/locations/us-east5-b", "foreign");
    emulator.configure(options);
    const page = await get<Page>(`/v2/projects/lab/locations/${zone}/queuedResources`);
    expect([idsOf(page), page.unreachable]).toEqual(want);
});

test.each([
    { path: "/v2/projects/lab/locations/us-west4-a/nodes", want: refusal(403, "Location us-west4-a is not found") },
    { path: "/v2/projects/lab/locations/us-east5/nodes", want: refusal(403, "Location us-east5 is not found") },
    { path: "/v2/projects/lab/locations/-/nodes/a", want: refusal(403, "Location - is not found") },
    { path: "/v1/projects/lab/locations/us-east5-b/nodes", want: refusal(404, "does not serve") },
    { path: "nodes/50%", want: refusal(400, "percent-encoding") },
    { path: "nodes", query: { pageToken: "guess" }, want: refusal(400, "page_token") },
    { path: "nodes", query: { filter: "state=READY" }, want: refusal(400, "Cannot bind query parameter") },
    { path: "operations/none", want: refusal(404, "was not found") },
    { path: "acceleratorTypes/v6e-3", want: refusal(404, "was not found") },
])("GET $path with $query answers $want.status", async ({ path, query, want }) => {
    const { call } = setUp({ barredZones: ["us-west4-a"] });
    expect(await call("GET", path, query)).toMatchObject(want);
});

test("accelerator types are listed with their topology", async () => {
    expect(await setUp({ acceleratorTypes: ["v6e-32"] }).get("acceleratorTypes")).toEqual({
        acceleratorTypes: [
            {
                name: `${PARENT}/acceleratorTypes/v6e-32`,
                type: "v6e-32",
                acceleratorConfigs: [{ type: "V6E", topology: "4x8" }],
            },
        ],
    });
});

test.each([
    { getKnowsUnlistedRuntimes: false, want: 404 },
    { getKnowsUnlistedRuntimes: true, want: 200 },
])(
    "an unlisted runtime answers $want when Get knows them: $getKnowsUnlistedRuntimes",
    async ({ want, ...behaviour }) => {
        const { call, get } = setUp({ runtimeVersions: ["stable"], behaviour });
        expect(await get("runtimeVersions")).toMatchObject({ runtimeVersions: [{ version: "stable" }] });
        expect((await call("GET", "runtimeVersions/nightly")).status).toBe(want);
    },
);
