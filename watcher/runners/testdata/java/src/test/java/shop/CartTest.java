package shop;

import static org.junit.Assert.assertEquals;

import org.junit.Ignore;
import org.junit.Test;

public class CartTest {
    @Test
    public void addsTax() {
        System.out.println("rate is 20");
        assertEquals(2, Cart.tax());
    }

    @Test
    public void addsTaxTwice() {
        assertEquals(2, Cart.tax() * 2);
    }

    @Ignore
    @Test
    public void ships() {}
}
