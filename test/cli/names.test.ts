import { displayName, tpuNamed } from "../../src/stack/graph";
import { claim, other, tpu, urn } from "./support";

/** A component of its own type, and a TPU named `tpu` in it. */
function group(name, make = tpu) {
    const parent = { ...other(name), urn: urn(name, `app:index:${name}`) };
    const { type } = make("tpu");
    return [parent, make("tpu", { urn: urn("tpu", `app:index:${name}$${type}`), parent: parent.urn })];
}

const resources = [...group("trainer"), ...group("server", claim), tpu("alone")];
const [trainer, server] = ["trainer", "server"].map((name) => group(name)[1].urn);

test("TPUs of one name are qualified by their parents, even one whose claim alone is in the state", () => {
    const names = [trainer, server, tpu("alone").urn].map((it) => displayName(resources, it));

    expect(names).toEqual(["trainer/tpu", "server/tpu", "alone"]);
    expect(tpuNamed(resources, "server/tpu")).toBe(server);
    expect(() => tpuNamed(resources, "tpu")).toThrow("Name one of them: trainer/tpu, server/tpu.");
});

test("a TPU without a parent keeps its plain name", () => {
    expect(tpuNamed([...resources, tpu("tpu")], "tpu")).toBe(tpu("tpu").urn);
});
