module.exports = {
    roots: ["<rootDir>/test"],
    testMatch: ["**/*.test.ts"],
    transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
    setupFiles: ["<rootDir>/test/support/offline.js"],
    testTimeout: 30_000,
    // The default leaves a core free, and on two cores would run one file at a time.
    maxWorkers: "100%",
};
