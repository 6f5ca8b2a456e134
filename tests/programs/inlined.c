/* Optimised, this has inlined calls three deep, variables that move, and types of each kind. It
 * needs no runtime library. */
enum colour { RED, GREEN = 5, BLUE };

struct node {
    struct node *next;
    int weights[3];
    enum colour colour;
    unsigned is_leaf : 1, depth : 7;
};

volatile int sink;
struct node root = {&root, {1, 2, 3}, BLUE, 1, 9};

static inline int square(int side)
{
    sink = side;
    return side * side;
}

static inline int weigh(const struct node *node, int index)
{
    int weight = square(node->weights[index]);
    sink = weight;
    return weight + (int)node->colour;
}

__attribute__((noinline)) int total(const struct node *first, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++) {
        int part = weigh(first, i % 3);
        sum += part;
        first = first->next;
    }
    return sum;
}

int start(void)
{
    return total(&root, sink + 3) + 1;
}
