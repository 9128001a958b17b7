const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const globals = require("globals");
const tseslint = require("typescript-eslint");

/** Imports run one way, and the emulator shares no logic with the code that it tests. */
const mayNotImport = (folder, others) => ({
    files: [`src/${folder}/**`],
    rules: { "no-restricted-imports": ["error", { patterns: others.map((other) => `../**/${other}/**`) }] },
});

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
        files: ["src/**/*.ts"],
        extends: [tseslint.configs.recommendedTypeChecked],
        languageOptions: { parserOptions: { projectService: true } },
        rules: {
            "@typescript-eslint/explicit-module-boundary-types": "error",
            "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
        },
    },
    mayNotImport("client", ["provider", "resources", "cli", "emulator"]),
    mayNotImport("provider", ["resources", "cli", "emulator"]),
    mayNotImport("emulator", ["client", "provider", "resources", "cli"]),
);
