const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const globals = require("globals");
const tseslint = require("typescript-eslint");

/** Imports run down this list. Only the first two lines know Pulumi's SDK. */
const LAYERS = [
    ["cli", "resources", "testing"],
    ["provider/pulumi"],
    ["provider/command"],
    ["provider/request", "job"],
    ["stack", "ssh"],
    ["schema"],
    ["client"],
];

const mayNotImport = (folder, patterns) => ({
    files: [`src/${folder}/**`],
    rules: { "no-restricted-imports": ["error", { patterns }] },
});

const within = (folders) => ({
    regex: `^(\\.\\./)+(provider/)?(${folders.map((folder) => folder.split("/").at(-1)).join("|")})(/|$)`,
    message: "Imports run down the layers of docs/architecture.md.",
});

const layerRules = LAYERS.slice(1).flatMap((layer, index) =>
    layer.map((folder) => {
        const above = [...LAYERS.slice(0, index + 2).flat(), "emulator"].filter((other) => other !== folder);
        return mayNotImport(folder, [within(above), ...(index > 0 ? [{ group: ["@pulumi/*"] }] : [])]);
    }),
);

const CAST = {
    selector: "TSAsExpression > TSAsExpression > TSUnknownKeyword",
    message: "Only the two sdk.ts files cast through unknown.",
};

/** The code that decides. It is given the time and all that was read. */
const PURE = [
    "src/provider/request/{next,plan,state}/*.ts",
    "src/provider/request/survey/{ownership,readiness,finding,origin}.ts",
    "src/job/{verdict,attempts}.ts",
    "src/cli/keep/{next,work}.ts",
    "src/cli/keep/observe/{needs,order}.ts",
];

const IMPURITIES = [
    "AwaitExpression",
    "MemberExpression[object.name='Date'][property.name='now']",
    "MemberExpression[object.name='process']",
].map((selector) => ({
    selector,
    message: "This file is pure: it waits for nothing, and reads no clock or variable.",
}));

module.exports = defineConfig(
    { ignores: ["dist", ".engine"] },
    js.configs.recommended,
    { languageOptions: { globals: { ...globals.node, ...globals.jest } } },
    {
        files: ["**/*.ts"],
        extends: [tseslint.configs.recommended],
        rules: {
            "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
        },
    },
    {
        files: ["src/**/*.ts", "generator/*.ts"],
        extends: [tseslint.configs.recommendedTypeChecked],
        languageOptions: { parserOptions: { projectService: true } },
        rules: {
            "no-restricted-syntax": ["error", CAST],
            "@typescript-eslint/explicit-module-boundary-types": "error",
            "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
        },
    },
    { files: ["src/resources/sdk.ts", "src/provider/pulumi/sdk.ts"], rules: { "no-restricted-syntax": "off" } },
    layerRules,
    { files: PURE, rules: { "no-restricted-syntax": ["error", CAST, ...IMPURITIES] } },
    mayNotImport("cli", [within(["resources", "provider/pulumi"])]),
    // It shares no logic with the code that it tests, or it would share its mistakes.
    mayNotImport("emulator", [within(LAYERS.flat().filter((folder) => folder !== "resources"))]),
);
