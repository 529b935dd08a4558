package symbols

import "strings"

// meaning returns a line about a word of the language, or "".
func meaning(kind Kind, word string) string {
	var glossary string
	switch kind {
	case Function:
		glossary, word = functions, word+"("
	case Type, Choice:
		glossary, word = words, word+":"
	}
	at := strings.Index(glossary, "\n"+word)
	if at < 0 {
		return ""
	}
	line, _, _ := strings.Cut(glossary[at+1:], "\n")
	return line
}

const words = `
text: any text
identifier: text that names something
number: an exact decimal
integer: a whole number of 64 bits; integer(0 .. 9) has bounds
boolean: true or false
timestamp: an RFC 3339 time with a zone
scalar: text, a number or a boolean, read as the text that was written
range: a number with bounds, as in range(0 .. 1)
one_of: one of some texts, as in one_of("open", "solved")
sequence: a list, as in sequence(text)
map: an object with any keys, as in map(text)
one_or_many: one value or a list of them, read as a list, as in one_or_many(text)
set: some of the values of a one_of, as in set(one_of("rope", "lamp"))
either: one of several types, read through .text, .number, .boolean, .list and .map
any: any value, null included, which can only be present
warn: the violation is shown
flag: the violation is written to the audit log
escalate: a review item is opened
rollback: the last snapshot that passed is returned
freeze: every later check of the instance fails, until a person clears it
`

const functions = `
all(xs, f): whether f holds for every element
any(xs, f): whether f holds for some element
none(xs, f): whether f holds for no element
one(xs, f): whether f holds for exactly one element
count(xs, f): for how many elements f holds
every(Entity): all the documents of an entity in this run
others(Entity): those documents, without the one being judged
sum(xs, f): the total of f, or of the elements
filter(xs, f): the elements for which f holds
map(xs, f): f of each element
find(xs, f): the first element for which f holds
findLast(xs, f): the last element for which f holds
findIndex(xs, f): the position of the first element for which f holds
findLastIndex(xs, f): the position of the last element for which f holds
first(xs): the first element
last(xs): the last element
get(xs, i): the element at a position, or under a key
len(x): how many elements, keys or characters
keys(m): a map's keys, in order
values(m): a map's values, in the order of its keys
sort(xs): ascending, or with "desc" descending
sortBy(xs, f): ascending by f, or with "desc" descending
take(xs, n): the first n elements
reverse(xs): backwards
uniq(xs): without repeats
concat(xs, ys): end to end
flatten(xs): without nesting
min(…): the least of numbers and sequences of them
max(…): the greatest of numbers and sequences of them
mean(…): the mean of numbers and sequences of them
median(…): the median of numbers and sequences of them
abs(x): without its sign
floor(x): rounded down
ceil(x): rounded up
round(x): rounded, with halves away from zero
div(a, b): whole division, towards zero
int(x): as an integer, without any fraction
float(x): as a number
string(x): as text
lower(s): in lower case
upper(s): in upper case
trim(s): without white space at its ends
trimPrefix(s, p): without p at its start
trimSuffix(s, p): without p at its end
hasPrefix(s, p): whether s starts with p
hasSuffix(s, p): whether s ends with p
indexOf(s, p): where p first is, or -1
lastIndexOf(s, p): where p last is, or -1
split(s, sep): the parts between each sep
join(xs, sep): the texts, with sep between them
replace(s, old, new): with every old changed to new
glob(path, pattern): whether the cleaned path fits *, **, ?, [a-z] and {a,b}
quantity(s): a Kubernetes quantity such as "500m" or "2Gi", as an exact number
version(s): a semantic version such as "1.10.0", to compare with another
in_cidr(address, network): whether an address, or all of a network, is in a network such as "10.0.0.0/8"
capture(s, regex): the text of the regex's first group, if it matches
now(): the snapshot's time
date(s): a day, or an RFC 3339 time
duration(s): such as "24 hours" or "1h30m"
previous(x): x in the last snapshot
sum_over(x, window): the total of x, this snapshot included
min_over(x, window): the least x, this snapshot included
max_over(x, window): the greatest x, this snapshot included
avg_over(x, window): the mean of x, this snapshot included
count_over(c, window): in how many snapshots c holds, this one included
happened(c, window): whether c held in an earlier snapshot
happened_since(c, reset, window): whether c held in an earlier snapshot, and reset in none since
`
