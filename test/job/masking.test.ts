import { createHash } from "node:crypto";
import fc from "fast-check";
import { MaskedLines } from "../../src/job/lines";
import { formsOfSecret, formsOfVariable, maskOf } from "../../src/schema/masking";
import { splitReplies } from "../../src/ssh/replies";
import { openDeployment } from "../../src/stack/state";

test.each([
    { name: "DTYPE", value: "bfloat16", isHidden: false },
    { name: "ZONE", value: "us-east5", isHidden: false },
    { name: "TOKENIZER", value: "gemma-tokenizer", isHidden: false },
    { name: "MAX_TOKENS", value: "1000000000", isHidden: false },
    { name: "OUT", value: "gs://my-bucket/runs/2030-01-31-llama3-8b-lr3e4/checkpoints", isHidden: false },
    { name: "MODEL", value: "meta-llama/Meta-Llama-3.1-70B-Instruct", isHidden: false },
    { name: "ARCH", value: "Gemma3ForConditionalGeneration", isHidden: false },
    { name: "XLA_FLAGS", value: "--xla_tpu_scoped_vmem_limit_kib=98304", isHidden: false },
    { name: "USE_TOKEN", value: "true", isHidden: false },
    { name: "WANDB_API_KEY", value: "hunter22", isHidden: true },
    { name: "dbPassword", value: "hunter22", isHidden: true },
    { name: "DATABASE", value: "postgres://ml:hunter22@db/runs", isHidden: true },
    { name: "HF", value: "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", isHidden: true },
    { name: "ID", value: "0123456789abcdef0123456789abcdef01234567", isHidden: true },
    { name: "HOOK", value: "https://chat.example.com/hooks/T0A1/x8Kq2LmZ9vB4nR7tY1wC5pD3", isHidden: true },
])("that $name=$value is hidden is $isHidden", ({ name, value, isHidden }) => {
    expect(maskOf(formsOfVariable(name, value))(`is ${value}.`)).toBe(`is ${isHidden ? "[secret]" : value}.`);
});

test("tokens of 32 random characters are hidden under any name", () => {
    const tokens = Array.from({ length: 500 }, (_, index) =>
        createHash("sha256").update(`${index}`).digest("base64").slice(0, 32),
    );
    expect(tokens.filter((token) => formsOfVariable("A", token).length === 0).length).toBeLessThan(15);
});

test("a secret that was written into a script is hidden however bash quotes it", () => {
    const mask = maskOf(
        formsOfSecret('set -x\nexport HF_TOKEN="hunter22"\ncurl -H "Authorization: Bearer letmein" url'),
    );
    expect(mask("+ HF_TOKEN=hunter22\n+ curl -H 'Authorization: Bearer letmein' url")).toBe(
        "+ HF_TOKEN=[secret]\n+ curl -H 'Authorization: Bearer [secret]' url",
    );
});

test("a stack's mask has the secrets of every resource, and not the plain values of an env", () => {
    const secret = (value) => ({ "4dabf18193072939515e22adb298388d": "1b47", plaintext: JSON.stringify(value) });
    const env = secret({ MODE: "train", DTYPE: "bfloat16", MINE: "marked", API_KEY: "hunter22" });
    const resources = [
        { type: "tpu:index:Command", inputs: { env, __program: { secretPaths: [["env", "MINE"]] } } },
        { type: "random:index:Password", outputs: { result: secret("abc") } },
    ];
    expect(openDeployment({ resources }).mask("train bfloat16 marked hunter22 abc")).toBe(
        "train bfloat16 [secret] [secret] [secret]",
    );
});

const text = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "é"), minLength, maxLength });
const cut = (bytes, places) =>
    [0, ...places.toSorted((a, b) => a - b)].map((from, at, all) => bytes.subarray(from, all[at + 1]));

test("no secret is left, however the output is cut into pieces", () => {
    const holds = (secrets, lines, places) => {
        const masked = new MaskedLines(maskOf(secrets));
        const shown =
            cut(Buffer.from(lines.join("\n")), places)
                .map((piece) => masked.add(piece))
                .join("") + masked.end();
        expect(shown).toBe(maskOf(secrets)(lines.join("\n")));
        expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);
    };
    fc.assert(fc.property(fc.array(text(3, 5)), fc.array(text(0, 20)), fc.array(fc.nat(60)), holds), { seed: 1 });
});

test("an endless line is given in parts, and a secret between two parts is hidden", () => {
    const masked = new MaskedLines(maskOf(["hunter22"]));
    const parts = [`${"x".repeat(2 ** 21)}hunt`, "er22"].map((piece) => masked.add(Buffer.from(piece)));
    expect(parts[0].length).toBeGreaterThan(2 ** 20);
    expect((parts.join("") + masked.end()).replaceAll("x", "")).toBe("[secret]");
});

test("replies are told from output, however the bytes arrive", async () => {
    const holds = async (places) => {
        let seen = "";
        const chunks = cut(Buffer.from("a\x1eM\x1eMARK one\n\x1e\nb\x1eMARK two 2\n"), places);
        for await (const piece of splitReplies(chunks, Buffer.from("\x1eMARK ")))
            seen += piece.data ?? `<${piece.reply}>`;
        expect(seen).toBe("a\x1eM<one>\x1e\nb<two 2>");
    };
    await fc.assert(fc.asyncProperty(fc.array(fc.nat(30)), holds), { seed: 1 });
});
