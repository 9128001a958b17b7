module.exports = {
    roots: ["<rootDir>/test"],
    testMatch: ["**/*.test.ts"],
    transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
    setupFiles: ["<rootDir>/test/support/offline.js"],
    testTimeout: 30_000,
};
