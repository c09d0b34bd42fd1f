# Written by extractor. Bash reads this as BASH_ENV and zsh as $ZDOTDIR/.zshenv, before each command of Codex,
# which cuts an output before any hook or proxy sees it. It starts the command again with extractor around it.
case ${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-} in
  *__CODEX_SNAPSHOT_*) return ;; # this shell only loads Codex's snapshot, and then starts the command's
esac
unset BASH_ENV ZDOTDIR
@THEIRS@
# A hook or an MCP server has a pipe for its input, and what it prints is for a program.
if [ -n "${CODEX_THREAD_ID-}" ] && [ -z "${EXTRACTOR_AROUND-}" ] && [ ! -t 1 ] && [ ! -p /dev/stdin ] &&
  [ -z "${PYTHONHOME-}" ] && [ -x @PYTHON@ ] && [ -n "${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-}" ]; then
  export EXTRACTOR_AROUND=1
  command -v extractor >/dev/null || PATH=$PATH:@SCRIPTS@
  if [ -n "${BASH_VERSION-}" ]; then
    set -- "$BASH" -c "$BASH_EXECUTION_STRING" # a login shell has read its profile by now
  else
    set -- "$ZSH_ARGZERO" "$([[ -o login ]] && printf %s -lc || printf %s -c)" "$ZSH_EXECUTION_STRING"
  fi
  exec @PYTHON@ -Pc '
import gc, os, sys
gc.set_threshold(100000)
try:
    from extractor.integrations.shells import around
    run = around(sys.argv[1:])
except Exception:  # extractor is broken or gone
    run = None
if not run:
    import signal
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execvp(sys.argv[1], sys.argv[1:])
status = run()
gc.freeze()
sys.exit(status)' "$@"
fi
if [ -n "${ZSH_VERSION-}" ]; then
  [ ! -r "${ZDOTDIR:-$HOME}/.zshenv" ] || . "${ZDOTDIR:-$HOME}/.zshenv"
else
  [ ! -r "${BASH_ENV-}" ] || . "$BASH_ENV"
fi
