// The ways to install, combined so that each package manager, source, language, Node and SDK shows at least once.
const { devDependencies, peerDependencies } = require("../../../package.json");

const OLDEST_SDK = peerDependencies["@pulumi/pulumi"].replace("^", "");
const LAST_SDK_FOR_NODE_20 = devDependencies["@pulumi/pulumi"];

/** With `upgradeSdkTo`, the library and the SDK are upgraded after the first `up`. Every form is then moved. */
const FORMS = {
    npm: {
        manager: "npm",
        source: "tarball",
        language: "typescript",
        node: 20,
        sdk: OLDEST_SDK,
        upgradeSdkTo: LAST_SDK_FOR_NODE_20,
    },
    git: { manager: "npm", source: "gitUrl", language: "javascript", node: 20, sdk: LAST_SDK_FOR_NODE_20 },
    "npm-workspace": {
        manager: "npm",
        source: "tarball",
        workspace: true,
        language: "typescript",
        compiler: devDependencies.typescript,
        node: 24,
        sdk: "latest",
    },
    pnpm: {
        manager: "pnpm",
        source: "tarball",
        language: "typescript",
        compiler: devDependencies.typescript,
        node: 20,
        sdk: OLDEST_SDK,
        upgradeSdkTo: LAST_SDK_FOR_NODE_20,
    },
    "pnpm-workspace": {
        manager: "pnpm",
        source: "tarball",
        workspace: true,
        language: "javascript",
        node: 24,
        sdk: LAST_SDK_FOR_NODE_20,
        upgradeSdkTo: "latest",
    },
};

module.exports = { FORMS };
