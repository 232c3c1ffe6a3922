"""The links in the proof of Osband and Van Roy 2014, Theorem 1, each checked against exact values."""
