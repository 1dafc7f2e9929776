package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completionScripts ask "hsdiff complete" for the words that fit, and offer file names if there are none.
var completionScripts = map[string]string{
	"bash": `_hsdiff() { COMPREPLY=($("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)); }
complete -o default -F _hsdiff hsdiff`,
	"zsh": `#compdef hsdiff
_hsdiff() {
  local -a found=(${(f)"$($words[1] complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (($#found)); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _hsdiff ]]; then _hsdiff; else compdef _hsdiff hsdiff; fi`,
	"fish": `function __hsdiff_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] complete -- $words[2..] "$current" 2>/dev/null
end
complete -c hsdiff -n 'count (__hsdiff_complete) >/dev/null' -f -a '(__hsdiff_complete)'`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

func (completionCommand) Help() string {
	return `Example, for ~/.bashrc:

    eval "$(hsdiff completion bash)"`
}

func (c completionCommand) Run(job) error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}

type completeCommand struct {
	// Words are those after the program's name, up to the one being typed.
	Words []string `arg:""`
}

func (c completeCommand) Run(parser *kong.Kong) error {
	var lines strings.Builder
	last := len(c.Words) - 1
	for _, word := range nextWords(parser.Model.Node, c.Words[:last], strings.HasPrefix(c.Words[last], "-")) {
		if strings.HasPrefix(word, c.Words[last]) {
			lines.WriteString(word + "\n")
		}
	}
	_, err := fmt.Print(lines.String())
	return err
}

// nextWords returns the commands, flags or choices that may follow the given words.
func nextWords(node *kong.Node, before []string, wantFlag bool) (words []string) {
	var awaited *kong.Flag
	for _, word := range before {
		if awaited != nil {
			awaited = nil
		} else if i := slices.IndexFunc(node.Children, func(command *kong.Node) bool { return command.Name == word }); i >= 0 {
			node = node.Children[i]
		}
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
				awaited = flag
			}
		}
	}
	switch {
	case awaited != nil:
		words = awaited.EnumSlice()
	case wantFlag:
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			words = append(words, "--"+flag.Name)
		}
	case len(node.Positional) > 0:
		words = node.Positional[0].EnumSlice()
	default:
		for _, command := range node.Leaves(true) {
			if command != node {
				words = append(words, command.Name)
			}
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}
