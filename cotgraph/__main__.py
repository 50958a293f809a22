from cotgraph.cli.app import main

main()
