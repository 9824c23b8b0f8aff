import type { Lair } from "./lair";

export async function addTasks({ api }: Lair, ...tasks: Record<string, string>[]): Promise<string[]> {
  const add = async (kind: "term" | "subject" | "task", body: Record<string, string>) =>
    (await api.post("/study/records/{kind}", { kind, body })).id;
  const subject_id = await add("subject", {
    term_id: await add("term", { name: "Autumn" }),
    name: "Biology",
  });
  return Promise.all(tasks.map((task) => add("task", { subject_id, ...task })));
}
