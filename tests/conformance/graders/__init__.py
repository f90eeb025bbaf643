"""Grade regscope's results and verdicts against an oracle's."""
