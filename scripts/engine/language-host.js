// conda-forge's Pulumi CLI comes without the Node language host. This is the part of one that runs a program.
const { spawn } = require("node:child_process");
const grpc = require("@grpc/grpc-js");
const { LanguageRuntimeService } = require("@pulumi/pulumi/proto/language_grpc_pb");
const { GetRequiredPluginsResponse, RunResponse } = require("@pulumi/pulumi/proto/language_pb");
const { PluginInfo } = require("@pulumi/pulumi/proto/plugin_pb");

/** The SDK's exit code for "the error has been shown already". */
const BAIL = 32;
const engineAddress = process.argv.at(-1);
const programs = new Set();

function run({ request }, reply) {
    const info = request.getInfo();
    const flags = {
        monitor: request.getMonitorAddress(),
        engine: engineAddress,
        organization: request.getOrganization(),
        project: request.getProject(),
        stack: request.getStack(),
        pwd: request.getPwd(),
        "root-directory": info.getRootDirectory(),
        parallel: request.getParallel(),
        "query-mode": false,
    };
    const args = [
        require.resolve("@pulumi/pulumi/cmd/run", { paths: [request.getPwd()] }),
        ...(request.getDryrun() ? ["--dry-run"] : []),
        ...Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]),
        info.getEntryPoint(),
    ];
    const env = {
        ...process.env,
        PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
        PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
        PULUMI_NODEJS_TYPESCRIPT: String(info.getOptions()?.toJavaScript().typescript !== false),
    };
    const program = spawn(process.execPath, args, { env, stdio: ["ignore", "inherit", "inherit"] });
    programs.add(program);
    program.on("exit", (code, signal) => {
        programs.delete(program);
        const response = new RunResponse();
        if (code === BAIL) response.setBail(true);
        else if (code !== 0) response.setError(`Program exited with ${signal ?? code}`);
        reply(null, response);
    });
}

const server = new grpc.Server();
server.addService(LanguageRuntimeService, {
    getPluginInfo: (_, reply) => reply(null, new PluginInfo()),
    getRequiredPlugins: (_, reply) => reply(null, new GetRequiredPluginsResponse()),
    run,
});
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(String(port));
});

// A killed CLI takes nothing with it.
const cli = process.ppid;
setInterval(() => {
    if (process.ppid === cli) return;
    for (const program of programs) program.kill("SIGKILL");
    process.exit(1);
}, 200);
