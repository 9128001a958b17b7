import { pythonProject, writeProgram } from "../support/python";
import { open } from "../support/e2e";

/** `open`, for a Python project. `program` writes its `__main__.py`, in which `NODE` is a v6e-8. */
export async function openPython({ env = {}, emulator = {} } = {}) {
    const python = await pythonProject();
    const opened = await open({ emulator, prepare: python.prepare, env: { ...python.env, ...env } });
    const program = (source) => {
        const indent = /^\n( *)/.exec(source)?.[1] ?? "";
        const node = 'NODE = {"accelerator_type": "v6e-8", "runtime_version": "v2-alpha-tpuv6e"}\n';
        writeProgram(opened.project, node + source.replaceAll(`\n${indent}`, "\n"));
        return opened.project;
    };
    return { ...opened, program };
}

export const idsOf = (requests) => requests.map(({ name }) => name.split("/").at(-1)).sort();
