// allowit's bridge for OpenCode. It hands each event to the binary, and decides nothing itself.
import { spawnSync } from "node:child_process"

const ALLOWIT = "allowit"
const HOOK = {"options":[],"timeout":15000}
const READ_ONLY = ["read", "grep", "glob", "list"]

export const Allowit = async ({ client, directory }) => {
  const roots = new Map()
  const isHeadless = process.argv[2] === "run"
  let mcpServers = []

  // A sub-agent has a session of its own, while the human answers in the root.
  const rootOf = async (id) => {
    if (!roots.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID
      roots.set(id, parent ? await rootOf(parent) : id)
    }
    return roots.get(id)
  }

  const send = async (callback, input, output) => {
    const rootSessionID = await rootOf(input.sessionID)
    const event = JSON.stringify({ callback, input, output, directory, rootSessionID, mcpServers, isHeadless })
    const { options, timeout } = HOOK
    const hook = spawnSync(ALLOWIT, ["hook", "opencode", ...options], { input: event, encoding: "utf8", timeout })
    if (hook.status !== 0) throw new Error(`allowit could not run: ${hook.error ?? hook.signal ?? hook.stderr}`)
    const reply = JSON.parse(hook.stdout)
    if (reply.message) {
      // The interface does not show why a call was denied, so the human gets a toast.
      const body = { title: "allowit", message: reply.message, variant: "warning", duration: 30000 }
      await Promise.resolve(client.tui?.showToast({ body })).catch(() => {})
    }
    return reply
  }

  return {
    config: async (config) => {
      mcpServers = Object.keys(config.mcp ?? {})
    },
    "tool.execute.before": async (input, output) => {
      const reply = await send("tool.execute.before", input, output)
      if (reply.decision === "deny") throw new Error(reply.message)
    },
    // An error anywhere but before a tool would abort the whole run.
    "chat.message": async (input, output) => {
      const { message } = await send("chat.message", input, output).catch(() => ({}))
      const last = output.parts.at(-1)
      if (message && last) {
        const { sessionID, messageID } = last
        output.parts.push({ id: `${last.id}a`, sessionID, messageID, type: "text", synthetic: true, text: message })
      }
    },
    "tool.execute.after": async ({ tool, sessionID, callID }) => {
      if (!READ_ONLY.includes(tool)) await send("tool.execute.after", { sessionID, callID }).catch(() => {})
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await send(event.type, event.properties).catch(() => {})
    },
    dispose: async () => {
      for (const sessionID of new Set(roots.values())) await send("dispose", { sessionID }).catch(() => {})
    },
  }
}
