// Runs the generator from its source, as the build needs what is generated here. `npm run typecheck` checks the types.
const { transformFileSync } = require("@swc/core");

require.extensions[".ts"] = (module, file) =>
    module._compile(transformFileSync(file, { jsc: { target: "es2022" }, module: { type: "commonjs" } }).code, file);

require("./main");
