# Written by `extractor setup codex`; --undo removes it.
# Before each command of Codex, bash reads this file as BASH_ENV and zsh as $ZDOTDIR/.zshenv. If the shell can be
# started again exactly as it is, it is, with extractor reading its output. Any other shell just goes on.
case ${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-} in
  *__CODEX_SNAPSHOT_*) return ;; # this shell only loads Codex's snapshot, and then starts the command's shell
esac
__extractor_level=${EXTRACTOR_SHLVL-}
unset BASH_ENV ZDOTDIR EXTRACTOR_SHLVL
@THEIRS@

# The shell's own arguments, if they are only -c or -lc and a command.
__extractor_words=()
if [ -z "${CODEX_THREAD_ID-}" ] || [ -p /dev/stdin ] || [ ! -x @PYTHON@ ]; then
  : # a hook or an MCP server, whose output is for a program; or extractor is gone
elif [ -n "${ZSH_EXECUTION_STRING-}" ]; then
  case $#:$0:$(builtin echo $(setopt)) in
    "0:$ZSH_ARGZERO:nohashdirs") __extractor_words=("$ZSH_ARGZERO" -c "$ZSH_EXECUTION_STRING") ;;
    "0:$ZSH_ARGZERO:nohashdirs login") __extractor_words=("$ZSH_ARGZERO" -lc "$ZSH_EXECUTION_STRING") ;;
  esac
elif [ -n "${BASH_EXECUTION_STRING-}" ]; then
  # While it reads this file, bash hides options such as -e. So only the system can tell them.
  { mapfile -t -d '' __extractor_words </proc/self/cmdline; } 2>/dev/null || :
  case ${#__extractor_words[@]}:${__extractor_words[1]-} in
    3:-c) ;;
    3:-lc)
      # The profile has run, and must not run twice. The new shell reads from a pipe what the profile left in this one.
      __extractor_words=("${__extractor_words[0]}" --noprofile -lc "$BASH_EXECUTION_STRING")
      exec 199< <(
        echo 'exec 199<&-; unset BASH_ENV'
        shopt -p
        compgen -v | while IFS= read -r __extractor_name; do
          case $__extractor_name in
            BASH_ENV) declare -p BASH_ENV ;;
            BASH* | COMP_WORDBREAKS | DIRSTACK | EPOCH* | EUID | FUNCNAME | GROUPS | HISTCMD | LINENO | PIPESTATUS) ;;
            PPID | RANDOM | SECONDS | SHELLOPTS | SHLVL | SRANDOM | UID | _ | __extractor_*) ;;
            *) declare -p "$__extractor_name" ;;
          esac
        done
        declare -f
        alias -p
        trap -p
        set +o
        echo '[ ! -r "${BASH_ENV-}" ] || . "$BASH_ENV"'
      )
      export BASH_ENV=/dev/fd/199
      ;;
    *) __extractor_words=() ;;
  esac
fi

if [ ${#__extractor_words[@]} != 0 ]; then
  # Codex's sandbox on Linux has commands ignore SIGPIPE. Python does too, and passes that on if it is told nothing.
  { while IFS=$' \t' read -r __extractor_name __extractor_signals; do
    if [ "$__extractor_name" = SigIgn: ] && ((16#${__extractor_signals: -4} & 4096)); then
      __extractor_words=(@PYTHON@ -ISc '
import _signal, os, sys
_signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])' "${__extractor_words[@]}")
    fi
  done </proc/self/status; } 2>/dev/null || :
  SHLVL=$((${__extractor_level:-0} + 1))
  exec @PYTHON@ -EPc '
import gc, os, sys
gc.set_threshold(100000)
model, *command = sys.argv[1:]
try:
    from extractor.integrations.shells import runner
    run = runner(command, model)
except Exception:  # extractor is broken or gone
    run = None
if not run:
    import signal
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execvp(command[0], command)
status = run()
gc.freeze()
sys.exit(status)' @MODEL@ "${__extractor_words[@]}"
fi

unset __extractor_words __extractor_level
if [ -n "${ZSH_VERSION-}" ]; then
  [ ! -r "${ZDOTDIR:-$HOME}/.zshenv" ] || . "${ZDOTDIR:-$HOME}/.zshenv"
else
  [ ! -r "${BASH_ENV-}" ] || . "$BASH_ENV"
fi
