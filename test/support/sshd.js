// Workers for tests: a real sshd behind each loopback address, each with a home folder of its own.
const { execFileSync, spawn } = require("node:child_process");
const fs = require("node:fs");
const { createServer } = require("node:net");
const { tmpdir, userInfo } = require("node:os");
const { delimiter, dirname, join } = require("node:path");
const { condaCommand, fromCondaForge, onPath } = require("../../scripts/lib/conda");

const NOBODY = 65534;
const isRoot = () => process.getuid?.() === 0;

/** Workers run Linux, and only Linux answers on all of 127.0.0.0/8. */
const canHaveSshd = () => process.platform === "linux" && Boolean(condaCommand() ?? onPath("sshd"));

/** Finds or installs sshd. Root also gets nss_wrapper, through which sshd runs as nobody and still has a login. */
function ensureSshd() {
    if (!canHaveSshd()) throw new Error("Tests of commands need Linux, with micromamba, conda or sshd on PATH.");
    if (!condaCommand()) return { sshd: onPath("sshd") };
    const prefix = dirname(fromCondaForge({ folder: "openssh", spec: "openssh", program: "sshd" }));
    const program = "../lib/libnss_wrapper.so";
    const wrapper = isRoot() && join(fromCondaForge({ folder: "nss", spec: "nss_wrapper", program }), program);
    return { sshd: join(prefix, "bin", "sshd"), prefix, wrapper };
}

/** Gives the path of a tmux that a worker's user can run. */
function ensureTmux() {
    if (onPath("tmux")) return onPath("tmux");
    const bin = fromCondaForge({ folder: "tmux", spec: "tmux", program: "tmux" });
    if (isPublic(bin)) return join(bin, "tmux");
    const copy = fs.mkdtempSync(join(tmpdir(), "pulumi-tpu-tmux-"));
    process.once("exit", () => fs.rmSync(copy, { recursive: true, force: true }));
    execFileSync("cp", ["-a", `${dirname(bin)}/.`, copy]);
    return join(copy, "bin", "tmux");
}

const isPublic = (path) => path === "/" || ((fs.statSync(path).mode & 1) === 1 && isPublic(dirname(path)));

/** How to start sshd, and the user whom it lets in. */
function serverIn(folder) {
    const { sshd, prefix, wrapper } = ensureSshd();
    if (!wrapper) return { sshd, user: userInfo().username, settings: [], spawnOptions: { env: {} } };
    const reachable = isPublic(prefix) ? prefix : join(folder, "openssh");
    if (reachable !== prefix) execFileSync("cp", ["-a", prefix, reachable]);
    const env = {
        LD_PRELOAD: join(folder, "nss.so"),
        NSS_WRAPPER_PASSWD: join(folder, "passwd"),
        NSS_WRAPPER_GROUP: join(folder, "group"),
    };
    fs.copyFileSync(wrapper, env.LD_PRELOAD);
    fs.writeFileSync(env.NSS_WRAPPER_PASSWD, `tester:x:${NOBODY}:${NOBODY}::${folder}:/bin/bash\n`);
    fs.writeFileSync(env.NSS_WRAPPER_GROUP, `tester:x:${NOBODY}:\n`);
    return {
        sshd: join(reachable, "bin", "sshd"),
        user: "tester",
        settings: [`SshdSessionPath ${reachable}/libexec/sshd-session`, `SshdAuthPath ${reachable}/libexec/sshd-auth`],
        spawnOptions: { env, uid: NOBODY, gid: NOBODY },
    };
}

const isAlive = (pid) => {
    try {
        return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
    } catch {
        return false;
    }
};

/** This process listens, and hands each connection to an sshd of its own. So it can count, cut and refuse them. */
class Workers {
    #listeners = new Map();
    #sockets = new Map();
    #cuts = new Map();
    #server;
    /** The address of each connection so far. */
    connections = [];
    /** The most connections that were open at once. */
    peak = 0;
    bytesReceived = 0;
    port = 0;

    constructor() {
        this.folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "pulumi-tpu-sshd-")));
        fs.chmodSync(this.folder, 0o755);
        this.#server = serverIn(this.folder);
        this.user = this.#server.user;
        this.client = onPath("ssh") ?? join(dirname(this.#server.sshd), "ssh");
        this.keyFile = this.newKey("key");
        this.privateKey = fs.readFileSync(this.keyFile, "utf8");
        this.authorize(fs.readFileSync(`${this.keyFile}.pub`, "utf8"));
        this.newHostKey();
        const settings = [
            `HostKey ${this.#file("host-key")}`,
            `AuthorizedKeysFile ${this.#file("authorized-keys")}`,
            "AuthenticationMethods publickey",
            "StrictModes no",
            "PermitUserRC no",
            "LogLevel ERROR",
            'ForceCommand cd "$HOME" && exec bash --norc -c "${SSH_ORIGINAL_COMMAND:-bash --norc}"',
            ...this.#server.settings,
        ];
        fs.writeFileSync(this.#file("sshd-config"), `${settings.join("\n")}\n`);

        // OpenSSH finds ~/.ssh/config whatever HOME says, so the `ssh` on PATH is told to read another file.
        fs.mkdirSync(this.#file("bin"));
        const script = `#!/bin/sh
printf '%s\\n' "$*" >> '${this.#file("command-lines")}'
exec '${this.client}' -F '${this.#file("ssh-config")}' "$@"
`;
        fs.writeFileSync(this.#file("bin/ssh"), script, { mode: 0o755 });
        fs.writeFileSync(this.#file("command-lines"), "");
    }

    #file(name) {
        return join(this.folder, name);
    }

    #own(path) {
        if (this.#server.spawnOptions.uid) fs.chownSync(path, NOBODY, NOBODY);
        return path;
    }

    /** The environment of a client: its `ssh` knows the port, and it has a cache folder of its own. */
    envFor(env = process.env) {
        return { PATH: this.#file("bin") + delimiter + env.PATH, XDG_CACHE_HOME: this.#file("cache") };
    }

    /** The `ssh` argument of a Command. */
    get ssh() {
        return { user: this.user, privateKey: this.privateKey };
    }

    /** The arguments of each `ssh` that ran with `envFor`. */
    commandLines() {
        return fs.readFileSync(this.#file("command-lines"), "utf8").split("\n").filter(Boolean);
    }

    /** Makes a key pair, and gives the private key's path. */
    newKey(name) {
        const file = this.#file(name);
        fs.rmSync(file, { force: true });
        execFileSync(join(dirname(this.client), "ssh-keygen"), ["-q", "-t", "ed25519", "-N", "", "-f", file]);
        return file;
    }

    newHostKey() {
        this.#own(this.newKey("host-key"));
    }

    /** For the emulator's `hostKey`, so that its workers publish the key that they show. */
    get hostKey() {
        return fs.readFileSync(this.#file("host-key.pub"), "utf8").split(" ")[1];
    }

    authorize(publicKey) {
        fs.appendFileSync(this.#file("authorized-keys"), `${publicKey}\n`);
    }

    home(address) {
        const home = join(this.folder, "homes", address);
        if (fs.mkdirSync(home, { recursive: true })) this.#own(home);
        return home;
    }

    /** A folder that all workers can write, and that outlives them as a bucket does. */
    get bucket() {
        fs.mkdirSync(this.#file("bucket"), { recursive: true });
        return this.#own(this.#file("bucket"));
    }

    /** A file in a worker's home folder, or undefined. */
    read(address, path) {
        const file = join(this.home(address), path);
        return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
    }

    write(address, path, text = "") {
        fs.writeFileSync(join(this.home(address), path), text);
        this.#own(join(this.home(address), path));
    }

    /** Starts to accept connections at these addresses. All share one port. */
    async listen(addresses) {
        for (const address of addresses.filter((address) => !this.#listeners.has(address))) {
            if (!/^127\.[\d.]+$/.test(address)) throw new Error(`${address} is not a loopback address.`);
            const listener = createServer({ noDelay: true }, (socket) => this.#serve(address, socket));
            await new Promise((resolve, reject) => listener.on("error", reject).listen(this.port, address, resolve));
            this.#listeners.set(address, listener);
            this.port = listener.address().port;
        }
        // Whatever is not a loopback address gets a proxy that fails, so that a test reaches no other machine.
        const config = `Port ${this.port}\nIdentityAgent none\nMatch !host 127.*\n  ProxyCommand false\n`;
        fs.writeFileSync(this.#file("ssh-config"), config);
    }

    #serve(address, socket) {
        const args = ["-i", "-e", "-f", this.#file("sshd-config"), "-o", `SetEnv=HOME=${this.home(address)}`];
        const options = { ...this.#server.spawnOptions, cwd: this.folder, stdio: ["pipe", "pipe", "ignore"] };
        const sshd = spawn(this.#server.sshd, args, options);
        this.connections.push(address);
        this.#sockets.set(socket, address);
        this.peak = Math.max(this.peak, this.#sockets.size);
        let bytesLeft = this.#cuts.get(address) ?? Infinity;
        this.#cuts.delete(address);
        for (const stream of [socket, sshd.stdin]) stream.on("error", () => socket.destroy());
        socket.on("data", ({ length }) => (bytesLeft -= length) < 0 && socket.destroy());
        socket.on("data", ({ length }) => (this.bytesReceived += length));
        socket.on("close", () => {
            this.#sockets.delete(socket);
            sshd.stdin.destroy();
            sshd.stdout.destroy();
        });
        socket.pipe(sshd.stdin);
        sshd.stdout.pipe(socket);
    }

    /** Cuts the open connections of a worker. */
    drop(address) {
        for (const [socket, at] of this.#sockets) if (at === address) socket.destroy();
    }

    /** Cuts a worker's next connection once the client has sent this much. */
    dropAfter(address, bytes) {
        this.#cuts.set(address, bytes);
    }

    /** Cuts a worker's connections, and refuses new ones until `listen`. */
    refuse(address) {
        this.#listeners.get(address)?.close();
        this.#listeners.delete(address);
        this.drop(address);
    }

    /** The live processes that work in a worker's home folder, which only this object's servers can have started. */
    processes(address) {
        const home = join(this.folder, "homes", address ?? "", "/");
        const worksThere = (pid) => {
            try {
                return `${fs.readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(home);
            } catch {
                return false;
            }
        };
        return fs.readdirSync("/proc").map(Number).filter(Boolean).filter(worksThere).filter(isAlive);
    }

    /** Ends a worker's processes as a power cut does: all are frozen first, so none sees another end. */
    reboot(address) {
        const signal = (pid, name) => {
            try {
                process.kill(pid, name);
            } catch {
                // It has ended by itself.
            }
        };
        const frozen = new Set();
        for (let found; (found = this.processes(address).filter((pid) => !frozen.has(pid))).length;) {
            for (const pid of found) signal(pid, "SIGSTOP");
            for (const pid of found) frozen.add(pid);
        }
        for (const pid of frozen) signal(pid, "SIGKILL");
        this.drop(address);
        // This machine's own boot id cannot change, so the records are made to name an earlier one.
        const records = address ? join(this.home(address), ".pulumi-tpu") : "";
        for (const name of fs.existsSync(records) ? fs.readdirSync(records) : []) {
            const file = join(records, name, "run", "session");
            if (fs.existsSync(file))
                fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/\S+$/m, "earlier-boot"));
        }
    }

    /** The worker is gone, with its disk. */
    preempt(address) {
        this.refuse(address);
        this.reboot(address);
        fs.rmSync(this.home(address), { recursive: true, force: true, maxRetries: 5 });
    }

    close() {
        for (const address of [...this.#listeners.keys()]) this.refuse(address);
        this.reboot();
        fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    }
}

/** Starts workers at these loopback addresses. `listen` adds more. */
async function startWorkers(addresses) {
    const workers = new Workers();
    await workers.listen(addresses);
    return workers;
}

module.exports = { canHaveSshd, ensureSshd, ensureTmux, startWorkers };
