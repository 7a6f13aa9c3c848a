# shellcheck shell=bash
# Completion for bash. Commands, options and examples are asked of the program itself.
_tippe() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices
    if [ "$COMP_CWORD" -eq 1 ]; then
        choices="--help --version $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
    elif [[ $word == -* ]]; then
        choices=$("$program" "$command" --help 2> /dev/null | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p')
    elif [ "$previous" = --method ]; then
        choices="auto block-pivot lemke newton gauss-seidel enumerate"
    elif [ "$command" = example ]; then
        choices=$("$program" example 2> /dev/null | sed -n 's/^ *\([a-z0-9][a-z0-9-]*\)  .*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}
complete -o default -F _tippe tippe
