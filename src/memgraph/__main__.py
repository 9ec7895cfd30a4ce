from memgraph.apps.cli import main

main()
