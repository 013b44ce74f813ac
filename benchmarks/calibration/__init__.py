"""False alarms, coverage and power of fairtrial's verdicts, on problems whose truth is known."""
