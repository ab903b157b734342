# Types the line $2 and a tab into a zsh that has the completions of the folder $1, and prints the result.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; show() { print -r -- \"<<\$BUFFER>>\"; exit }; zle -N show; bindkey '^X' show; echo RE''ADY"
zpty -r shell line '*READY*'
zpty -w -n shell "$2"$'\t\C-x'
zpty -r shell line '*<<partrace*>>*'
print -r -- "${line##*<<}"
