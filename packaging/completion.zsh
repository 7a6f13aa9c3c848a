#compdef tippe
# Completion for zsh. Commands, options and examples are asked of the program itself.
local program=$words[1]
if (( CURRENT == 2 )); then
    compadd -- --help --version $($program --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
elif [[ $PREFIX == -* ]]; then
    compadd -- $($program $words[2] --help 2> /dev/null | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p')
elif [[ $words[2] == example ]]; then
    compadd -- $($program example 2> /dev/null | sed -n 's/^ *\([a-z0-9][a-z0-9-]*\)  .*/\1/p')
else
    _files
fi
