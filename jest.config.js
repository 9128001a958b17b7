/** `npm run test:slow` has these files, which start the real engine many times. `npm test` has all the others. */
const SLOW = [
    "/test/(examples|plugin)/",
    "/test/e2e/(?!lifecycle|state)",
    "\\.e2e\\.test\\.ts$",
    "/test/live\\.test\\.ts$",
];

const common = {
    roots: ["<rootDir>/test"],
    transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
    setupFiles: ["<rootDir>/test/support/offline.js"],
};

module.exports = {
    projects: [
        { ...common, displayName: "quick", testRegex: "\\.test\\.ts$", testPathIgnorePatterns: SLOW },
        { ...common, displayName: "slow", testRegex: `^(?=.*\\.test\\.ts$).*(${SLOW.join("|")})` },
    ],
    testTimeout: 60_000,
    // The default leaves a core free, and on two cores would run one file at a time.
    maxWorkers: "100%",
};
