import { unwrapped, wrappedLike } from "../../src/provider/pulumi/plugin/secrets";

const secret = (value) => ({ "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", value });

test("secrets are unwrapped at any depth, and inside each other", () => {
    expect(unwrapped({ a: [{ b: secret({ c: secret("x") }) }], d: null })).toEqual({ a: [{ b: { c: "x" } }], d: null });
});

test.each([
    {
        when: "an entry is secret",
        source: { env: { key: secret("old") } },
        want: { env: { key: secret("x"), b: [1] } },
    },
    { when: "the map is secret", source: { env: secret({}) }, want: { env: secret({ key: "x", b: [1] }) } },
    { when: "a list holds one", source: { env: { b: [0, secret(1)] } }, want: { env: { key: "x", b: secret([1]) } } },
    { when: "only another key is secret", source: { other: secret("x") }, want: { env: { key: "x", b: [1] } } },
])("an output is wrapped again when $when", ({ source, want }) => {
    expect(wrappedLike({ env: { key: "x", b: [1] } }, source)).toEqual(want);
});
