from hdgram.cli import main

main()
