// Written by `extractor setup opencode`; --undo removes it.
import { execFile } from "node:child_process"

const [program, ...words] = @EXTRACTOR@
const routes = @ROUTES@

const hook = (event) =>
  new Promise((resolve) => {
    const child = execFile(program, [...words, "hook"], { maxBuffer: 2 ** 28, timeout: 60000 }, (error, reply) =>
      resolve(error ? "" : reply),
    )
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })

export const Extractor = async () => ({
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
      const event = { hook_event_name: "tool.execute.after", tool_name: call.tool, tool_input: call.args }
      const reply = await hook({ ...event, tool_response: result[field] })
      if (reply) result[field] = JSON.parse(reply).output
    } catch {} // the output stays as it is
  },
})
