"""`--chaos`: the faults that SWF may show to a correct client."""
