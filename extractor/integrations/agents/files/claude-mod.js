// Written by `extractor setup claude`; --undo removes it.
// It sees each result as the model would, after the user's hooks. If it fails, the result stays as it is.
const hook = @HOOK@
const routes = @ROUTES@
const timeoutMs = @SECONDS@ * 1000

const reduced = /^(Bash|PowerShell|Grep|mcp__.*)$/
const isShell = (tool) => tool === "Bash" || tool === "PowerShell"
const withShell = new Set() // the ids of the subagents that were given a shell
const changedByHooks = new Set() // the ids of calls

// Lets `extractor expand` run wherever `echo` with the same arguments would. A rule or a hook that asks still asks.
async function check($, event, next) {
  const verdict = await next(event)
  const { command } = event.input
  const route = routes.find((start) => command.startsWith(`${start} `))
  if (!route || verdict.decision !== "ask" || verdict.rule || verdict.hook || verdict.plugin) return verdict
  const input = { ...event.input, command: "echo" + command.slice(route.length) }
  const echo = await $.tool.check({ tool: "Bash", input })
  return echo.decision === "allow" ? { decision: "allow" } : verdict
}

async function hasShell($, agentId) {
  if (agentId) return withShell.has(agentId)
  const tools = await $.tool.list()
  return tools.some(({ name }) => isShell(name))
}

async function canExpand($, tool, agentId) {
  if (!isShell(tool) && !(await hasShell($, agentId))) return false
  for (const route of routes) {
    const verdict = await $.tool.check({ tool: "Bash", input: { command: `${route} x1` } })
    if (verdict.decision === "deny" && verdict.rule) return false
  }
  return true
}

function applies({ matcher }, tool) {
  return !matcher || matcher === "*" || new RegExp(matcher.replaceAll(",", "|")).test(tool)
}

async function shortened($, block, tool, agentId) {
  const messages = await $.session.messages(agentId ? { agentId } : {})
  const uses = messages.flatMap((message) => message.toolUses)
  const request = messages.findLastIndex((message) => message.role === "user" && message.text && !message.toolResults)
  const settings = await $.settings.read()
  const hooks = settings.hooks?.PostToolUse ?? []
  const event = {
    hook_event_name: "session.append",
    tool_name: tool,
    tool_input: uses.findLast((use) => use.tool_use_id === block.tool_use_id)?.input,
    tool_response: block.content,
    session_id: await $.session.id(),
    agent_id: agentId,
    can_expand: await canExpand($, tool, agentId),
    has_hooks: changedByHooks.delete(block.tool_use_id) || hooks.some((entry) => applies(entry, tool)),
    messages: messages.slice(Math.max(request, 0)).map((message) => ({
      role: message.role,
      text: message.toolResults ? "" : message.text,
      calls: message.toolUses.map((use) => [use.tool, use.input]),
    })),
  }
  const { stdout } = await $.process.run(hook, { stdin: JSON.stringify(event), cwd: await $.session.root(), timeoutMs })
  return stdout ? { ...block, content: JSON.parse(stdout).output } : block
}

async function append($, event, next) {
  const { tool } = event.origin
  if (!reduced.test(tool)) return next(event)
  const content = []
  for (const block of event.message.content) {
    const isResult = block.type === "tool_result"
    content.push(isResult ? await shortened($, block, tool, event.agentId).catch(() => block) : block)
  }
  return next({ ...event, message: { ...event.message, content } })
}

export function register(on) {
  on("tool.offer", async ($, event, next) => {
    const answer = await next(event)
    if (answer.isOffered && isShell(event.tool)) withShell.add(event.agentId)
    return answer
  })
  // This also sees the hooks that are in no file, such as the callbacks of an application that uses the Agent SDK.
  on("classic.PostToolUse", async ($, event, next) => {
    const answer = await next(event)
    if (answer?.updatedToolOutput || answer?.updatedMCPToolOutput) changedByHooks.add(event.tool_use_id)
    return answer
  })
  on("tool.check", { tool: "Bash" }, check)
  on("session.append", { door: "tool-result" }, append)
}
