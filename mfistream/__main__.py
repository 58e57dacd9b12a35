from mfistream.cli import main

main()
