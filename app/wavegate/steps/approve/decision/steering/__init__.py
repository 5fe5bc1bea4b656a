"""How to make OLM offer what git asks for. OLM still makes the plan, and it is judged as any other."""
