// Written by `extractor setup opencode`; --undo removes it.
import { execFile } from "node:child_process"

const [program, ...words] = @HOOK@
const options = { maxBuffer: 2 ** 28, timeout: @SECONDS@ * 1000 }
const routes = @ROUTES@
const small = 700 // characters: such an output passes, so its conversation is not needed

const hook = (event) =>
  new Promise((resolve) => {
    const child = execFile(program, words, options, (error, reply) => resolve(error ? "" : reply))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })

function matches(pattern, text) {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&")
  return new RegExp(`^${escaped.replaceAll("*", ".*").replaceAll("?", ".")}$`, "s").test(text)
}

// The last rule that matches decides.
const isDenied = (rules, command) =>
  rules.findLast((rule) => matches(rule.permission, "bash") && matches(rule.pattern, command))?.action === "deny"

const turn = ({ info, parts }) => ({
  role: info.role,
  text: parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n"),
  calls: parts.filter((part) => part.type === "tool").map((part) => [part.tool, part.state.input]),
})

async function conversation(client, id) {
  const { data: messages } = await client.session.messages({ path: { id } })
  const { data: agents } = await client.app.agents()
  const request = messages.findLastIndex(({ info }) => info.role === "user")
  const agent = agents.find(({ name }) => name === messages[request].info.agent)
  return {
    session_id: id,
    can_expand: !routes.some((route) => isDenied(agent.permission, `${route} x1`)),
    messages: messages.slice(request).map(turn),
  }
}

export const Extractor = async ({ client }) => ({
  config: async (config) => {
    const rules = config.permission ?? {}
    const bash = rules.bash ?? rules["*"] ?? "allow"
    const theirs = typeof bash === "string" ? { "*": bash } : bash
    if (Object.keys(theirs).some((pattern) => /extractor|expand/.test(pattern))) return // ours would outrank that rule
    const isAll = (action) => "*" in theirs && Object.values(theirs).every((each) => each === action)
    if (isAll("allow") || isAll("deny")) return // nothing to allow, or no shell to allow it in
    const ours = Object.fromEntries(routes.map((route) => [`${route} *`, "allow"]))
    config.permission = { ...rules, bash: { ...(rules.bash && theirs), ...ours } }
  },
  "tool.execute.after": async (call, result) => {
    const field = typeof result?.output === "string" ? "output" : "content" // an MCP tool's result has blocks
    try {
      const response = result[field]
      const event = { hook_event_name: "tool.execute.after", tool_name: call.tool, tool_input: call.args }
      const isSmall = JSON.stringify(response).length <= small && !result.metadata?.truncated
      const about = isSmall ? {} : await conversation(client, call.sessionID).catch(() => ({}))
      const reply = await hook({ ...event, ...about, tool_response: response })
      if (reply) result[field] = JSON.parse(reply).output
    } catch {} // the output stays as it is
  },
})
